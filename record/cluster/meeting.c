#include "record/cluster/meeting.h"

#include "base/clock.h"
#include "record/support.h"

#include <sys/param.h>

bool vs_attend(struct vs_meeting *meeting)
{
	struct vs_lead *lead = &meeting->lead;

	lead->trace = meeting->peers->trace;
	lead->own_part = meeting->peers->own_part;
	lead->duty = meeting->name;
	if (vs_seek_lead(lead, 0) == VS_LEADS) {
		meeting->saw_all = vs_are_ready(meeting->peers, meeting->has_come, NULL);
		if (!meeting->has_led)
			meeting->deadline = MAX(meeting->deadline, vs_now() + meeting->least_ns);
		meeting->has_led = true;
	}
	if (meeting->saw_all)
		vs_finish_duty(lead);
	else if (lead->role == VS_IS_EXCUSED || vs_now() >= meeting->deadline)
		vs_leave_lead(lead);
	return !lead->role;
}

void vs_meet(struct vs_meeting *meeting)
{
	while (!vs_attend(meeting)) {
		meeting->peers->idle(meeting->peers->data);
		vs_sleep(VS_LOOK_NS);
	}
}
