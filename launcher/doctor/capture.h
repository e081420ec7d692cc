#ifndef SMOE_DOCTOR_CAPTURE_H
#define SMOE_DOCTOR_CAPTURE_H

#include "core/base/error.h"

/* Runs a program from PATH, without a shell. NULL if it fails or hangs; the error quotes it. */
const char *capture_output(struct arena *arena, const char *const *argv, struct error *error);

#endif
