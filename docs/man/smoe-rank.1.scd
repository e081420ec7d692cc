smoe-rank(1)

# NAME

smoe-rank - bind a rank that torchrun forks, inside any container image

# SYNOPSIS

*torchrun* ... *--no-python smoe-rank* _COMMAND_...

# DESCRIPTION

Binds itself to the cores next to its GPU, and its memory to the nodes that have
CPUs, then becomes _COMMAND_. It is linked statically and opens no file, so it
can be mounted into an image that has none of the libraries of *smoe*(1).

The plugin, or *smoe exec*, works out each rank's binding when it sets up the
task that runs torchrun. If a binding is missing or fails, smoe-rank warns and
runs the command all the same.

# ENVIRONMENT

*LOCAL_RANK*
	Which of the node's ranks this is. torchrun sets it.

*SMOE_RANK_BINDING*
	The bindings of the node's ranks. smoe sets it.

*SMOE_CPUS*
	Set for _COMMAND_ to the CPUs that it was bound to.

# EXIT STATUS

That of _COMMAND_, or 126 or 127 if that cannot be run or found. 2 without a
command.

# SEE ALSO

*smoe*(1), *spank_smoe*(8)
