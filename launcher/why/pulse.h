/* Whether a job was still taking steps at some time, going by the times in its log. */
#ifndef SMOE_WHY_PULSE_H
#define SMOE_WHY_PULSE_H

#include "launcher/why/run_log.h"

enum pulse {
	PULSE_UNKNOWN,
	PULSE_STEADY,
	PULSE_STALLED
};

/* `time` is as log_time() gives it, and may be on a clock in another zone. */
enum pulse pulse_at(const struct run_log *log, long time);

/* This machine's time on the log's clock, if the time that it was last written shows its zone. */
long pulse_now(const struct run_log *log, long now, long written);

#endif
