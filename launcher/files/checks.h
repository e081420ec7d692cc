/* The parts of files_judge(). */
#ifndef SMOE_FILES_CHECKS_H
#define SMOE_FILES_CHECKS_H

#include "launcher/files/reading.h"

/* plain_files.c */
void judge_logs(struct reading reading);
void judge_container(struct reading reading);
void judge_script(struct reading reading);
void judge_plain_files(struct reading reading);
void judge_tokenizer(struct reading reading);

void judge_data(struct reading reading);
void judge_resume(struct reading reading);
void judge_time(struct reading reading);

#endif
