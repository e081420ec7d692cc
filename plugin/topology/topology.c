#include "topology/topology.h"

#include <errno.h>
#include <hwloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/base/file.h"
#include "core/base/number.h"
#include "core/base/text.h"

#define NVIDIA 0x10de
#define CLASS_VGA 0x0300
#define CLASS_3D 0x0302
#define PCI_DEVICES "/sys/bus/pci/devices"
#define MAX_XML (64L << 20)

static struct idset to_idset(hwloc_const_bitmap_t bitmap)
{
	struct idset set = { 0 };

	for (int id = hwloc_bitmap_first(bitmap); id >= 0 && id < IDSET_SIZE;
	     id = hwloc_bitmap_next(bitmap, id))
		idset_add(&set, (unsigned)id);
	return set;
}

/* The caller frees it. NULL if memory ran out. */
static hwloc_bitmap_t to_bitmap(const struct idset *set)
{
	hwloc_bitmap_t bitmap = hwloc_bitmap_alloc();

	for (unsigned id = 0; bitmap && id < IDSET_SIZE; id++)
		if (idset_has(set, id))
			hwloc_bitmap_set(bitmap, id);
	return bitmap;
}

/* A path under /proc or /sys, beneath hwloc's own alternative root if there is one. */
static const char *system_path(struct arena *arena, const char *path)
{
	const char *root = getenv("HWLOC_FSROOT");

	if (!root)
		return path;
	return text_format(arena, "%s%s", root, path);
}

static const char *read_system_file(struct arena *arena, const char *directory, const char *name)
{
	struct error error;
	const char *text =
		file_read(arena, text_format(arena, "%s/%s", system_path(arena, directory), name),
			  NULL, NULL, &error);

	if (!text)
		return NULL;
	return text_trim(arena, text);
}

static void read_cpus(struct arena *arena, hwloc_topology_t topology, struct machine *machine)
{
	hwloc_obj_t previous = NULL;
	unsigned cores = 0;

	for (hwloc_obj_t cpu = NULL;
	     (cpu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, cpu));) {
		hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, cpu);

		cores += !core || core != previous;
		previous = core;
		APPEND(arena, machine->cpus, machine->cpu_count,
		       (struct machine_cpu){ .id = cpu->os_index, .core = cores });
	}
	machine->allowed = to_idset(hwloc_topology_get_allowed_cpuset(topology));
	struct idset online = to_idset(hwloc_topology_get_topology_cpuset(topology));
	idset_intersect(&machine->allowed, &online);
}

static bool is_nearer(hwloc_obj_t other, hwloc_obj_t node)
{
	if (hwloc_bitmap_isequal(other->cpuset, node->cpuset))
		return other->os_index < node->os_index;
	return hwloc_bitmap_isincluded(other->cpuset, node->cpuset);
}

/*
 * hwloc gives GPU memory its socket's CPUs, and labels it only if the driver's files are readable.
 * What always tells it apart is that a node numbered before it, or nearer, has the same CPUs.
 */
static bool has_own_cpus(hwloc_topology_t topology, hwloc_obj_t node)
{
	if (text_equal(node->subtype, "GPUMemory") || hwloc_bitmap_iszero(node->cpuset))
		return false;
	for (hwloc_obj_t other = NULL;
	     (other = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, other));) {
		if (is_nearer(other, node) && !hwloc_bitmap_iszero(other->cpuset) &&
		    !text_equal(other->subtype, "GPUMemory") &&
		    (other->attr->numanode.local_memory || !node->attr->numanode.local_memory))
			return false;
	}
	return true;
}

static void read_memory(struct arena *arena, hwloc_topology_t topology, bool native,
			struct machine *machine)
{
	const char *listed = NULL;
	struct error error;

	if (native)
		listed = read_system_file(arena, "/sys/devices/system/node", "has_cpu");
	/* The kernel's own list settles it where there is one. */
	if (listed && idset_parse(listed, &machine->memory_nodes, &error))
		return;
	machine->memory_nodes = (struct idset){ 0 };
	for (hwloc_obj_t node = NULL;
	     (node = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, node));)
		if (has_own_cpus(topology, node))
			idset_add(&machine->memory_nodes, node->os_index);
}

static void read_cpus_memory(hwloc_topology_t topology, struct machine *machine)
{
	for (hwloc_obj_t node = NULL;
	     (node = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, node));)
		for (size_t i = 0; i < machine->cpu_count; i++)
			if (idset_has(&machine->memory_nodes, node->os_index) &&
			    hwloc_bitmap_isset(node->cpuset, machine->cpus[i].id))
				machine->cpus[i].memory_node = node->os_index;
}

static const char *driver_field(struct arena *arena, const char *information, const char *name)
{
	if (!information)
		return NULL;
	const char *line = strstr(information, name);
	if (!line)
		return NULL;
	line += strlen(name);
	return text_trim(arena, arena_strndup(arena, line, strcspn(line, "\n")));
}

/* NVSwitches share the vendor, and a BMC's display shares the class. */
static bool is_gpu(unsigned long vendor, unsigned long class)
{
	return vendor == NVIDIA && (class == CLASS_3D || class == CLASS_VGA);
}

static void add_gpu(struct arena *arena, struct machine *machine, const char *address,
		    const struct idset *local)
{
	const char *information = read_system_file(
		arena, text_format(arena, "/proc/driver/nvidia/gpus/%s", address), "information");
	bool everywhere = true;

	for (size_t i = 0; i < machine->cpu_count; i++)
		everywhere &= idset_has(local, machine->cpus[i].id);
	APPEND(arena, machine->gpus, machine->gpu_count,
	       (struct machine_gpu){
		       .address = address,
		       .cpus = *local,
		       .located = !everywhere || idset_count(&machine->memory_nodes) == 1,
		       .minor = number_or(driver_field(arena, information, "Device Minor:"), 0,
					  IDSET_SIZE, -1),
		       .uuid = driver_field(arena, information, "GPU UUID:"),
	       });
}

static void read_described_gpus(struct arena *arena, hwloc_topology_t topology,
				struct machine *machine)
{
	for (hwloc_obj_t device = NULL; (device = hwloc_get_next_pcidev(topology, device));) {
		const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;

		if (!is_gpu(pci->vendor_id, pci->class_id))
			continue;
		struct idset local =
			to_idset(hwloc_get_non_io_ancestor_obj(topology, device)->cpuset);
		add_gpu(arena, machine,
			text_format(arena, "%04x:%02x:%02x.%x", pci->domain, pci->bus, pci->dev,
				    pci->func),
			&local);
	}
}

static unsigned long read_hexadecimal(struct arena *arena, const char *directory, const char *name)
{
	const char *text = read_system_file(arena, directory, name);

	if (!text)
		return 0;
	return strtoul(text, NULL, 16);
}

/*
 * hwloc takes a device's locality from these same files, but also reads every device's
 * configuration space, which costs more than all the rest of a step's start.
 */
static void read_present_gpus(struct arena *arena, hwloc_topology_t topology,
			      struct machine *machine)
{
	struct words addresses = directory_names(arena, system_path(arena, PCI_DEVICES));

	for (size_t i = 0; i < addresses.count; i++) {
		const char *device = text_format(arena, PCI_DEVICES "/%s", addresses.items[i]);
		unsigned long vendor = read_hexadecimal(arena, device, "vendor");
		struct idset local;
		struct error error;

		if (vendor != NVIDIA ||
		    !is_gpu(vendor, read_hexadecimal(arena, device, "class") >> 8))
			continue;
		const char *listed = read_system_file(arena, device, "local_cpulist");
		if (!listed || !idset_parse(listed, &local, &error))
			local = to_idset(hwloc_topology_get_topology_cpuset(topology));
		add_gpu(arena, machine, addresses.items[i], &local);
	}
}

/* PCI order, which hwloc's tree order is not. A domain may have more than four digits. */
static int by_address(const void *left, const void *right)
{
	const char *a = ((const struct machine_gpu *)left)->address;
	const char *b = ((const struct machine_gpu *)right)->address;

	if (strlen(a) != strlen(b))
		return (int)strlen(a) - (int)strlen(b);
	return strcmp(a, b);
}

static bool use_xml(hwloc_topology_t topology, const char *xml, struct error *error)
{
	struct stat status;

	if (stat(xml, &status) != 0)
		return error_set(error, "cannot read %s: %s", xml, strerror(errno));
	if (!S_ISREG(status.st_mode) || status.st_size > MAX_XML)
		return error_set(error, "%s is not a regular file of at most %ld MiB", xml,
				 MAX_XML >> 20);
	/* If this fails unnoticed, hwloc describes the real machine instead. */
	return hwloc_topology_set_xml(topology, xml) == 0;
}

static bool discover(hwloc_topology_t topology, const char *xml, struct error *error)
{
	/* Without the first, CPUs outside the cgroup vanish and take their GPUs' locality along. */
	unsigned long flags = HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM | HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM;

	if (xml)
		error_format(error,
			     "%s is not hwloc XML that this hwloc reads; make it with "
			     "`lstopo --whole-io --of xml`",
			     xml);
	else
		error_format(error, "hwloc cannot read this machine's topology");
	hwloc_topology_set_flags(topology, flags);
	if (xml) {
		hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE,
					       HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
	} else {
		hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
#if HWLOC_API_VERSION >= 0x00020100
		/* It visits every CPU in turn, to learn nothing that binding needs. */
		hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
					      "x86");
#endif
	}
	return (!xml || use_xml(topology, xml, error)) && hwloc_topology_load(topology) == 0;
}

static hwloc_topology_t load(struct arena *arena, const char *xml, struct machine *machine,
			     struct error *error)
{
	hwloc_topology_t topology = NULL;

	if (!xml)
		xml = getenv("HWLOC_XMLFILE");
	/* Inside slurmstepd these calls go to the hwloc that Slurm was built with. */
	if (hwloc_get_api_version() >> 16 != HWLOC_API_VERSION >> 16 ||
	    hwloc_topology_init(&topology) != 0) {
		error_format(error,
			     "cannot start hwloc; build smoe with the hwloc that Slurm uses");
		return NULL;
	}
	if (!discover(topology, xml, error)) {
		hwloc_topology_destroy(topology);
		return NULL;
	}
	*machine = (struct machine){ 0 };
	read_cpus(arena, topology, machine);
	read_memory(arena, topology, !xml, machine);
	read_cpus_memory(topology, machine);
	if (xml)
		read_described_gpus(arena, topology, machine);
	else
		read_present_gpus(arena, topology, machine);
	if (machine->gpu_count)
		qsort(machine->gpus, machine->gpu_count, sizeof(*machine->gpus), by_address);
	return topology;
}

static bool get_cpus(hwloc_topology_t topology, struct idset *cpus)
{
	hwloc_bitmap_t bitmap = hwloc_bitmap_alloc();
	bool ok = bitmap && hwloc_get_cpubind(topology, bitmap, HWLOC_CPUBIND_THREAD) == 0;

	if (ok)
		*cpus = to_idset(bitmap);
	hwloc_bitmap_free(bitmap);
	return ok;
}

static bool bind_cpus(hwloc_topology_t topology, const struct idset *cpus)
{
	hwloc_bitmap_t bitmap = to_bitmap(cpus);
	bool ok = bitmap && hwloc_set_cpubind(topology, bitmap, HWLOC_CPUBIND_THREAD) == 0;

	hwloc_bitmap_free(bitmap);
	return ok;
}

static bool bind_memory(hwloc_topology_t topology, const struct idset *nodes)
{
	/* Without STRICT the kernel only prefers these nodes, and would spill into GPU memory. */
	int flags = HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET | HWLOC_MEMBIND_STRICT;

	if (!nodes)
		return hwloc_set_membind(topology, hwloc_topology_get_topology_cpuset(topology),
					 HWLOC_MEMBIND_DEFAULT, HWLOC_MEMBIND_THREAD) == 0;
	hwloc_bitmap_t bitmap = to_bitmap(nodes);
	bool ok = bitmap && hwloc_set_membind(topology, bitmap, HWLOC_MEMBIND_BIND, flags) == 0;

	hwloc_bitmap_free(bitmap);
	return ok;
}

__attribute__((visibility("default"))) const struct topology_module smoe_topology = {
	TOPOLOGY_VERSION, load, hwloc_topology_destroy, get_cpus, bind_cpus, bind_memory,
};
