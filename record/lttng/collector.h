/* What the recorder can ask of the collector, with one byte on its socket. */
#ifndef VS_RECORD_LTTNG_COLLECTOR_H
#define VS_RECORD_LTTNG_COLLECTOR_H

enum vs_errand {
	VS_SWEEP,	 /* and then answer with a byte */
	VS_WAKE_DAEMONS, /* a rank waits for them, and they may have been stopped */
	VS_END_DAEMONS,	 /* it has waited too long */
};

#endif
