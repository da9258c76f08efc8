/* Names and rates. The texts are those of libibverbs, since people search for them. */
#include "tracepoints/events.h"
#include "transport/softdev/api.h"

#define NAME_OF(value, ...) \
	static const char *const names[] = { __VA_ARGS__ }; \
	return (unsigned)(value) < VS_COUNT(names) && names[value] ? names[value] : "unknown"

const char *ibv_node_type_str(enum ibv_node_type type)
{
	NAME_OF(type, NULL, "InfiniBand channel adapter", "InfiniBand switch", "InfiniBand router",
		"iWARP NIC", "usNIC", "usNIC UDP", "unspecified");
}

const char *ibv_port_state_str(enum ibv_port_state state)
{
	NAME_OF(state, "no state change (NOP)", "down", "init", "armed", "active", "active defer");
}

const char *ibv_event_type_str(enum ibv_event_type event)
{
	NAME_OF(event, "CQ error", "local work queue catastrophic error",
		"invalid request local work queue error", "local access violation work queue error",
		"communication established", "send queue drained", "path migrated",
		"path migration request error", "local catastrophic error", "port active",
		"port error", "LID change", "P_Key change", "SM change", "SRQ catastrophic error",
		"SRQ limit reached", "last WQE reached", "client reregistration",
		"GID table change", "WQ fatal");
}

const char *ibv_wc_status_str(enum ibv_wc_status status)
{
	NAME_OF(status, "success", "local length error", "local QP operation error",
		"local EE context operation error", "local protection error",
		"Work Request Flushed Error", "memory management operation error",
		"bad response error", "local access error", "remote invalid request error",
		"remote access error", "remote operation error", "transport retry counter exceeded",
		"RNR retry counter exceeded", "local RDD violation error",
		"remote invalid RD request", "aborted error", "invalid EE context number",
		"invalid EE context state", "fatal error", "response timeout error",
		"general error", "TM error", "TM software rendezvous");
}

/* By enum ibv_rate. A multiple is of 2.5 Gb/s, and -1 where there is none. */
static const struct {
	int mbps, multiple;
} rates[] = {
	{ -1, -1 },	{ -1, -1 },	 { 2500, 1 },	  { 10000, 4 },	   { 30000, 12 },
	{ 5000, 2 },	{ 20000, 8 },	 { 40000, 16 },	  { 60000, 24 },   { 80000, 32 },
	{ 120000, 48 }, { 14062, -1 },	 { 56250, -1 },	  { 112500, -1 },  { 168750, -1 },
	{ 25781, -1 },	{ 103125, -1 },	 { 206250, -1 },  { 309375, -1 },  { 28125, 11 },
	{ 53125, 20 },	{ 425000, 160 }, { 637500, 240 }, { 850000, 320 }, { 1275000, 480 },
};

int ibv_rate_to_mult(enum ibv_rate rate)
{
	return (unsigned)rate < VS_COUNT(rates) ? rates[rate].multiple : -1;
}

int ibv_rate_to_mbps(enum ibv_rate rate)
{
	return (unsigned)rate < VS_COUNT(rates) ? rates[rate].mbps : -1;
}

enum ibv_rate mult_to_ibv_rate(int mult)
{
	for (unsigned rate = 0; rate < VS_COUNT(rates); rate++)
		if (rates[rate].multiple == mult)
			return (enum ibv_rate)rate;
	return IBV_RATE_MAX;
}

enum ibv_rate mbps_to_ibv_rate(int mbps)
{
	for (unsigned rate = 0; rate < VS_COUNT(rates); rate++)
		if (rates[rate].mbps == mbps)
			return (enum ibv_rate)rate;
	return IBV_RATE_MAX;
}
