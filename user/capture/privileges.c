#include "capture/privileges.h"

#include <bpf/btf.h>
#include <errno.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/diag.h"
#include "base/text.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

static bool has_capability(int capability)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

	syscall(SYS_capget, &header, sets);
	return sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

/* The file lists every mode, with the one in force in brackets. */
static bool is_locked_down(void)
{
	FILE *file = fopen("/sys/kernel/security/lockdown", "re");
	char modes[128] = "";

	if (!file)
		return false;

	bool was_read = fgets(modes, sizeof(modes), file);

	fclose(file);
	return was_read && strstr(modes, "[confidentiality]");
}

int privileges_check(void)
{
	bool is_admin = has_capability(CAP_SYS_ADMIN);
	bool lacks_bpf = !is_admin && !has_capability(CAP_BPF);
	bool lacks_perfmon = !is_admin && !has_capability(CAP_PERFMON);

	if (lacks_bpf || lacks_perfmon)
		return diag_fail(EPERM, "tracing needs root: run it with sudo, or grant %s%s%s",
				 lacks_bpf ? "CAP_BPF" : "",
				 lacks_bpf && lacks_perfmon ? " and " : "",
				 lacks_perfmon ? "CAP_PERFMON" : "");
	if (access(KERNEL_BTF, R_OK))
		return diag_fail(
			ENOENT,
			"no BTF at " KERNEL_BTF
			": use a kernel built with CONFIG_DEBUG_INFO_BTF=y or, in a container, mount /sys");
	if (is_locked_down())
		return diag_fail(
			EPERM,
			"the kernel is in lockdown (confidentiality), which forbids tracing: boot with lockdown=integrity");
	return 0;
}

/*
 * Until 5.11, "bpf: Eliminate rlimit-based memory accounting infra for bpf maps", going over
 * RLIMIT_MEMLOCK gave EPERM. libbpf lifts that limit if it may.
 */
static bool is_short_of_locked_memory(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur == RLIM_INFINITY)
		return false;

	struct btf *kernel = btf__load_vmlinux_btf();
	bool counts_it = kernel && btf__find_by_name(kernel, "bpf_map_memory") > 0;

	btf__free(kernel);
	return counts_it;
}

int privileges_explain(int error, const char *action)
{
	const char *cure =
		"run with -v for the kernel's reasons; whystw needs Linux 5.10 or later, with CONFIG_FAIR_GROUP_SCHED=y";

	if (error == -EPERM && is_short_of_locked_memory())
		cure = "this kernel counts BPF maps as locked memory: grant CAP_SYS_RESOURCE, or set `ulimit -l unlimited`";
	else if (error == -EPERM || error == -EACCES)
		cure = has_capability(CAP_SYS_ADMIN)
			       ? "run it in the host's user namespace, with no seccomp or security policy against bpf(); -v tells more"
			       : "this kernel wants CAP_SYS_ADMIN for that: grant it, or run as root";
	else if (error == -ENOMEM)
		cure = "raise the memory limit, or try a smaller --buffer";
	return diag_fail(-error, "cannot %s (%s): %s", action, strerror(-error), cure);
}
