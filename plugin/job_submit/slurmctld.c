#include "job_submit/slurmctld.h"

#include <dlfcn.h>
#include <stddef.h>

bool slurmctld_is_operator(uid_t uid)
{
	bool (*is_operator)(uid_t) = NULL;

	*(void **)&is_operator = dlsym(RTLD_DEFAULT, "validate_operator");
	return uid == 0 || (is_operator && is_operator(uid));
}

bool slurmctld_has_job(uint32_t job_id, const void *record)
{
	void *(*find)(uint32_t) = NULL;

	*(void **)&find = dlsym(RTLD_DEFAULT, "find_job_record");
	return record && find && find(job_id) == record;
}
