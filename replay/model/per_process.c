#include "replay/model/per_process.h"

void *vs_ensure_value(struct vs_per_process *all, const struct vs_process *process, size_t size)
{
	void *value = vs_value_of(all, process);

	if (value)
		return value;
	while (all->by_number.len <= process->number)
		VS_PUSH(all->by_number, NULL);
	value = all->by_number.at[process->number] = vs_alloc(1, size);
	VS_PUSH(all->values, value);
	return value;
}

void vs_per_process_clear(struct vs_per_process *all, void (*release)(void *value))
{
	VS_EACH(value, all->values)
		release(*value);
	free(all->by_number.at);
	free(all->values.at);
	*all = (struct vs_per_process){ 0 };
}
