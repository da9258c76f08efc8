/*
 * Follows a request of UCP to its end. The call is given a copy of its parameters with our
 * callback, which records the completion and then calls the program's.
 */
#ifndef VS_INTERPOSE_UCX_REQUESTS_H
#define VS_INTERPOSE_UCX_REQUESTS_H

#include "interpose/messaging/operations.h"
#include "interpose/ucx/library.h"

/* ucp_request_param_t as the newest known version has it, whichever we are built with. */
struct vs_request_param {
	uint32_t op_attr_mask, flags;
	void *request, *callback;
	ucp_datatype_t datatype;
	void *user_data, *reply_buffer;
	ucs_memory_type_t memory_type;
	void *recv_info;
	uintptr_t later[4]; /* since 1.13, with a bit of the mask each */
};

#define VS_FIRST_LATER_FIELD 8
/* The bits of the mask for fields that came later still. Those above them are flags. */
#define VS_UNKNOWN_FIELDS 0xf000U

struct vs_ucp_posting {
	struct vs_operation *operation; /* NULL if it is not followed */
	uint32_t generation;
	const ucp_request_param_t *param; /* for the real call */
	struct vs_request_param copy;
};

/* Ours, for each type of callback. The operation is their `user_data`. */
void vs_ucp_sent(void *request, ucs_status_t status, void *user_data);
void vs_ucp_received_tag(void *request, ucs_status_t status, const ucp_tag_recv_info_t *info,
			 void *user_data);
void vs_ucp_received_bytes(void *request, ucs_status_t status, size_t length, void *user_data);

static inline void vs_follow_request(struct vs_ucp_posting *posting, struct vs_operation *operation,
				     void *callback)
{
	const struct vs_request_param *given = (const struct vs_request_param *)posting->param;
	uint32_t mask = given->op_attr_mask;

	/* A program that was built for an older version has a shorter struct. */
	memcpy(&posting->copy, given, offsetof(struct vs_request_param, later));
	for (unsigned i = 0; i < VS_COUNT(given->later); i++)
		posting->copy.later[i] =
			mask & 1U << (VS_FIRST_LATER_FIELD + i) ? given->later[i] : 0;
	operation->callback = mask & UCP_OP_ATTR_FIELD_CALLBACK ? given->callback : NULL;
	operation->data = mask & UCP_OP_ATTR_FIELD_USER_DATA ? given->user_data : NULL;
	posting->copy.op_attr_mask |= UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA;
	posting->copy.callback = callback;
	posting->copy.user_data = operation;
	posting->param = (const ucp_request_param_t *)&posting->copy;
	posting->operation = operation;
	posting->generation = VS_PEEK(operation->generation);
}

/* After the real call, whose result it returns. It enters and leaves by itself. */
ucs_status_ptr_t vs_ucp_posted(const struct vs_ucp_posting *posting, ucs_status_ptr_t result,
			       const void *caller);

/* Ends an operation. `info` is what a receive took, or NULL. It enters and leaves by itself. */
void vs_ucp_finish(struct vs_operation *operation, ucs_status_t status,
		   const ucp_tag_recv_info_t *info, const void *caller);

#endif
