/* Which programs really run in a rehearsal, and which have a stand-in that knows them. */
#ifndef SMOE_REHEARSE_TOOLS_H
#define SMOE_REHEARSE_TOOLS_H

#include <stdbool.h>

#include "launcher/rehearse/protocol.h"

/* They print what they make of their input, so unknown input makes their output unknown. */
#define FILTERS \
	"awk,base64,bc,cksum,column,comm,cut,diff,envsubst,fold,gawk,grep,head,join,jq,mawk," \
	"md5sum,nl,od,paste,rev,sed,sha1sum,sha256sum,sort,tac,tail,tr,uniq,wc,yq"
/* They also work on numbers in their arguments. */
#define CALCULATORS "awk,expr,gawk,mawk"
/* They tell of this machine, which need not be like a compute node. */
#define MACHINE_TOOLS "arch,uname"
/* In TAKE_MARKED, a stand-in sees these first. */
#define MARKED_TOOLS FILTERS "," CALCULATORS "," MACHINE_TOOLS
#define SHELLS "bash,dash,ksh,sh,zsh"
#define TOOLS \
	FILTERS "," MACHINE_TOOLS "," SHELLS "," \
		"[,basename,cat,chmod,cmp,cp,date,dirname,echo,env,expr,false,getopt,ln,ls," \
		"mkdir,mktemp,mv,printenv,printf,pwd,readlink,realpath,rm,rmdir,seq,tee,test," \
		"touch,true,which,xargs,yes"

/* Each changes the shell's variables, by printing code for it to evaluate. */
#define MODULE_COMMANDS "conda,lmod,mamba,micromamba,ml,module,modulecmd,pyenv,spack,tclsh,uenv"

/*
 * A compute node or an image has these, whether or not this machine does. Any other program gets
 * its stand-in when it starts, which costs a copy of its directory.
 */
#define EXPECTED \
	"df,find,free,ft_launcher,getent,git,hostname,id,ip,lscpu,mpirun,nproc,nsys,numactl,nvcc," \
	"nvidia-smi,pip,python,python3,rsync,sacct,sbatch,scancel,scontrol,sinfo,sleep,smoe," \
	"squeue,srun,taskset,timeout,torchrun,uv,whoami"

#define FIRST_ON_PATH OWN "/bin"  /* has a stand-in for each of those */
#define LAST_ON_PATH OWN "/other" /* has one for any name, in a shell that is not bash */
#define REAL_TOOLS OWN "/tools"	  /* where a stand-in finds the tool itself */

#endif
