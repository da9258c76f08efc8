#include "record/cluster/lead.h"

#include "base/clock.h"
#include "format/documents.h"

/* Among the heartbeats, where each beat makes NFS forget that a file was not there. */
static char *path_of(char path[PATH_MAX], const struct vs_lead *lead)
{
	char name[NAME_MAX];

	snprintf(name, sizeof(name), VS_HOSTS "/" VS_LEAD_PREFIX "%s", lead->duty);
	return vs_path(path, lead->trace, name);
}

/* `part` is "" if there is none. Returns whether the duty is done. */
static bool read_name(const struct vs_lead *lead, char part[VS_PART_SIZE])
{
	char path[PATH_MAX];
	json_t *document = vs_load_sealed(path_of(path, lead));
	bool is_done = json_is_true(json_object_get(document, "done"));

	vs_copy_member(part, VS_PART_SIZE, document, "part");
	json_decref(document);
	return is_done;
}

static int write_name(const struct vs_lead *lead, bool is_done)
{
	char path[PATH_MAX];

	return vs_store_sealed(path_of(path, lead),
			       json_pack("{s:s, s:b}", "part", lead->own_part, "done", is_done));
}

static void forget_leader(struct vs_lead *lead)
{
	vs_clear_heartbeat(&lead->leader.heartbeat);
	lead->leader = (struct vs_peer){ 0 };
}

static bool is_alive(struct vs_lead *lead, const char *part)
{
	struct vs_peer *leader = &lead->leader;

	if (strcmp(leader->heartbeat.part, part) != 0) {
		forget_leader(lead);
		snprintf(leader->heartbeat.part, sizeof(leader->heartbeat.part), "%s", part);
	}
	if (!leader->asked_ns || vs_now() - leader->asked_ns >= VS_BEAT_MS * VS_MS / 2)
		vs_hear_peer(leader, lead->trace);
	return !leader->heartbeat.ended && vs_silence_of(leader) <= VS_SILENT_NS;
}

static enum vs_role find_role(struct vs_lead *lead)
{
	char part[VS_PART_SIZE];

	if (read_name(lead, part))
		return VS_IS_EXCUSED;
	if (!strcmp(part, lead->own_part))
		return VS_LEADS;
	if (*part && is_alive(lead, part))
		return VS_FOLLOWS;
	/* Where no name can be written, as on a full disk, each must look for itself. */
	return vs_is_only_part(lead->trace, lead->own_part) || write_name(lead, false) ? VS_LEADS
										       : VS_CLAIMS;
}

enum vs_role vs_seek_lead(struct vs_lead *lead, uint64_t gap)
{
	if (!lead->role ||
	    vs_now() - lead->looked_ns >= (lead->role == VS_CLAIMS ? VS_LOOK_NS : gap)) {
		lead->role = find_role(lead);
		lead->looked_ns = vs_now();
	}
	return lead->role;
}

void vs_leave_lead(struct vs_lead *lead)
{
	char part[VS_PART_SIZE], path[PATH_MAX];

	if ((lead->role == VS_CLAIMS || lead->role == VS_LEADS) && !read_name(lead, part) &&
	    !strcmp(part, lead->own_part))
		remove(path_of(path, lead));
	forget_leader(lead);
	lead->role = VS_NO_ROLE;
}

void vs_finish_duty(struct vs_lead *lead)
{
	if (!vs_is_only_part(lead->trace, lead->own_part))
		write_name(lead, true);
	vs_leave_lead(lead);
}
