/* Checks that sbatch could rehearse a job script on this machine. */
#include "launcher/doctor/doctor.h"
#include "launcher/rehearse/rehearsal.h"

void doctor_rehearsal(struct doctor *doctor)
{
	struct error error;

	if (doctor->site.no_rehearsal)
		DOCTOR_OK(doctor, CHECK_REHEARSAL, "the site file turns rehearsals off");
	else if (rehearsal_probe(doctor->arena, &doctor->install, &error))
		DOCTOR_OK(doctor, CHECK_REHEARSAL,
			  "job scripts can be rehearsed here, for this user");
	else
		DOCTOR_WARN(doctor, CHECK_REHEARSAL,
			    "where users submit, install bubblewrap and allow user namespaces, or "
			    "put `rehearse: no` in the site file",
			    "job scripts cannot be rehearsed here, so only their recipes are "
			    "checked: %s",
			    error.message);
}
