/* The two notes on speed. Each adds its finding only if it has a change to offer. */
#ifndef SMOE_SPEED_NOTES_H
#define SMOE_SPEED_NOTES_H

#include "launcher/speed/subject.h"

void note_bubble(const struct subject *subject, struct findings *findings);
void note_settings(const struct subject *subject, struct findings *findings);

#endif
