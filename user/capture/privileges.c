#include "capture/privileges.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/diag.h"
#include "capture/kernel/features.h"
#include "capture/kernel/seccomp.h"
#include "capture/kernel/trial.h"
#include "jvm/process/process.h"

#define INITIAL_USER_NAMESPACE 0xeffffffdU /* its inode, fixed since Linux 3.8 */
#define ALLOW_IT "allow it in the container's seccomp profile, or in the unit's SystemCallFilter="

static PRINTF_LIKE(1) const char *line(const char *format, ...)
{
	static char text[512];
	char draft[sizeof(text)]; /* an argument may be the last line */
	va_list args;

	va_start(args, format);
	vsnprintf(draft, sizeof(draft), format, args);
	va_end(args);
	return memcpy(text, draft, sizeof(text));
}

/* The first line of a small file, or "". It lasts until the next call. */
static const char *setting(const char *path)
{
	static char text[256];

	process_read(AT_FDCWD, path, text, sizeof(text));
	text[strcspn(text, "\n")] = '\0';
	return text;
}

static bool has_capability(int capability)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

	syscall(SYS_capget, &header, sets);
	return sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

/* libbpf lifts the limit if it may. */
static bool is_short_of_locked_memory(void)
{
	struct rlimit limit;

	return kernel_features()->maps_are_locked_memory && !getrlimit(RLIMIT_MEMLOCK, &limit) &&
	       limit.rlim_cur != RLIM_INFINITY;
}

/* A container may hide /sys/fs/selinux, but not its own label: user:role:type:level. */
static struct obstacle blame_security_module(void)
{
	const char *label = setting("/proc/self/attr/current");

	if (strchr(label, ':'))
		return (struct obstacle){
			"security-module",
			line("SELinux denies it to %s: run a container as type spc_t, or allow this type the classes bpf and perf_event; `ausearch -m avc` has the denial",
			     label)};
	return (struct obstacle){
		"security-module",
		"a security module (SELinux, AppArmor or a BPF one) denies it: exempt whystw from its policy; the audit log has the denial"};
}

#define WANTS_ADMIN "this kernel wants CAP_SYS_ADMIN for that: "
#define LOCKS_MAPS "this kernel counts BPF maps as locked memory: "
#define APPLY_OVERLAY "grant it with the overlay: kubectl apply -k deploy/sys-admin"

static bool is_in_pod(void)
{
	return getenv("KUBERNETES_SERVICE_HOST");
}

static const char *how_to_get_admin(void)
{
	if (is_in_pod())
		return WANTS_ADMIN APPLY_OVERLAY;
	if (getenv("WHYSTW_UNIT"))
		return WANTS_ADMIN
			"grant it with the drop-in: cp -r /usr/share/whystw/whystw.service.d /etc/systemd/system && systemctl daemon-reload && systemctl restart whystw";
	return WANTS_ADMIN "grant it, or run as root";
}

static const char *how_to_lock_memory(void)
{
	return is_in_pod() ? LOCKS_MAPS "that takes CAP_SYS_RESOURCE, so " APPLY_OVERLAY
			   : LOCKS_MAPS "grant CAP_SYS_RESOURCE, or set `ulimit -l unlimited`";
}

/* For a process that has the capabilities which most kernels ask for. */
static struct obstacle blame_refusal(int error, bool is_probe)
{
	if (is_probe && seccomp_forbids(SYS_perf_event_open))
		return (struct obstacle){"seccomp",
					 "a seccomp filter forbids perf_event_open(): " ALLOW_IT};
	if (error == -EPERM && is_short_of_locked_memory())
		return (struct obstacle){"locked-memory", how_to_lock_memory()};
	if (is_probe && !has_capability(CAP_SYS_ADMIN))
		return (struct obstacle){"capabilities", how_to_get_admin()};
	return blame_security_module();
}

static struct obstacle blame(int error, const char *action, bool is_probe)
{
	struct obstacle cure = {
		"kernel",
		"run with -v for the kernel's reasons; whystw needs Linux 5.10 or later, with CONFIG_UPROBE_EVENTS=y"};

	if (error == -EPERM || error == -EACCES)
		cure = blame_refusal(error, is_probe);
	else if (error == -ENOMEM)
		cure = (struct obstacle){"memory",
					 "raise the memory limit, or try a smaller --buffer"};
	else if (error == -EMFILE || error == -ENFILE)
		cure = (struct obstacle){"descriptors", "raise `ulimit -n`, or LimitNOFILE="};
	cure.text = line("cannot %s (%s): %s", action, strerror(-error), cure.text);
	return cure;
}

static const char *lack_of_capabilities(void)
{
	bool is_admin = has_capability(CAP_SYS_ADMIN);
	bool lacks_bpf = !is_admin && !has_capability(CAP_BPF);
	bool lacks_perfmon = !is_admin && !has_capability(CAP_PERFMON);

	if (!lacks_bpf && !lacks_perfmon)
		return NULL;
	return line("tracing needs root: run it with sudo, or grant %s%s%s",
		    lacks_bpf ? "CAP_BPF" : "", lacks_bpf && lacks_perfmon ? " and " : "",
		    lacks_perfmon ? "CAP_PERFMON" : "");
}

static const char *lack_of_host_users(void)
{
	struct stat own;

	if (stat("/proc/self/ns/user", &own) || own.st_ino == INITIAL_USER_NAMESPACE)
		return NULL;
	return "the root of a user namespace may not trace: run it in the host's (a container that is not rootless, --userns=host, hostUsers: true)";
}

static const char *lack_of_btf(void)
{
	if (kernel_features()->has_btf)
		return NULL;
	return "no BTF at " KERNEL_BTF
	       ": use a kernel built with CONFIG_DEBUG_INFO_BTF=y or, in a container, mount /sys";
}

static const char *lack_of_safe_ring(void)
{
	if (!kernel_features()->ring_can_sleep)
		return NULL;
	return "tracing could hang this PREEMPT_RT kernel, whose BPF ring buffer takes a sleeping lock: use one with \"bpf: Use raw_spinlock_t in ringbuf\", as from Linux 6.12";
}

static const char *lack_of_group_scheduling(void)
{
	return kernel_features()->has_group_scheduling
		       ? NULL
		       : "this kernel has no group scheduling: use one built with CONFIG_FAIR_GROUP_SCHED=y";
}

/* The file lists every mode, with the one in force in brackets. */
static const char *lack_of_open_kernel(void)
{
	if (!strstr(setting("/sys/kernel/security/lockdown"), "[confidentiality]"))
		return NULL;
	return "the kernel is in lockdown (confidentiality), which forbids tracing: boot with lockdown=integrity";
}

static const char *lack_of_system_calls(void)
{
	if (seccomp_forbids(SYS_bpf))
		return "a seccomp filter forbids bpf(): " ALLOW_IT;
	return seccomp_forbids(SYS_pidfd_open) ? "a seccomp filter forbids pidfd_open(): " ALLOW_IT
					       : NULL;
}

static const char *lack_of_loading(void)
{
	int error = trial_load();

	return error ? blame(error, "load a BPF program", false).text : NULL;
}

static const char *lack_of_probes(void)
{
	int error = trial_probe();

	if (error == -ENOMSG)
		return "a trial probe went in, but did not fire: use a kernel with working uprobes, outside any sandbox that emulates them";
	return error ? blame(error, "put in a probe", true).text : NULL;
}

static const char *lack_of_other_users(void)
{
	bool can_open = has_capability(CAP_DAC_READ_SEARCH) || has_capability(CAP_DAC_OVERRIDE);

	if (has_capability(CAP_SYS_PTRACE) && can_open)
		return NULL;
	return "other users' JVMs cannot be read: grant CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH";
}

static const char *lack_of_replaced_libraries(void)
{
	if (has_capability(CAP_CHECKPOINT_RESTORE) || has_capability(CAP_SYS_ADMIN))
		return NULL;
	return "a JVM whose JDK was upgraded under it cannot be traced: grant CAP_CHECKPOINT_RESTORE";
}

static const char *lack_of_host_pids(void)
{
	if (is_in_host_pid_namespace())
		return NULL;
	return "only this PID namespace's JVMs are seen: give it the host's (--pid=host, hostPID: true)";
}

static const char *lack_of_timers(void)
{
	if (!seccomp_forbids(SYS_perf_event_open))
		return NULL;
	return "a seccomp filter forbids perf_event_open(), so on JDK 8 and 11 methods go unnamed: " ALLOW_IT;
}

static const char *lack_of_quiet_attaching(void)
{
	if (!kernel_features()->uprobes_share_a_lock)
		return NULL;
	return "attaching to one JVM can hold up, for about 20 ms, traced JVMs that share its libjvm.so: --all avoids that, and so does Linux 6.12";
}

const struct requirement requirements[] = {
	{"capabilities", TIER_SETTING, "root, or CAP_BPF and CAP_PERFMON", lack_of_capabilities},
	{"user-namespace", TIER_SETTING, "the host's user namespace", lack_of_host_users},
	{"btf", TIER_SETTING, "the kernel describes its types", lack_of_btf},
	{"preempt-rt", TIER_SETTING, "the scheduler can be traced safely", lack_of_safe_ring},
	{"scheduler", TIER_SETTING, "it schedules by groups", lack_of_group_scheduling},
	{"lockdown", TIER_SETTING, "no lockdown forbids tracing", lack_of_open_kernel},
	{"seccomp", TIER_LOADING, "no filter forbids bpf()", lack_of_system_calls},
	{"bpf", TIER_LOADING, "a program loads", lack_of_loading},
	{"probes", TIER_PROBING, "a trial probe goes in, and fires", lack_of_probes},
	{"other-users", TIER_EXTRA, "every user's JVMs can be read", lack_of_other_users},
	{"upgraded-jdks", TIER_EXTRA, "a replaced libjvm.so opens", lack_of_replaced_libraries},
	{"pid-namespace", TIER_EXTRA, "every JVM on the host is in sight", lack_of_host_pids},
	{"timers", TIER_EXTRA, "no filter forbids perf_event_open()", lack_of_timers},
	{"attaching", TIER_EXTRA, "a new probe holds up no other JVM", lack_of_quiet_attaching},
};
const size_t requirement_count = ARRAY_SIZE(requirements);

struct obstacle privileges_obstacle(enum requirement_tier up_to)
{
	for (size_t i = 0; i < requirement_count && requirements[i].tier <= up_to; i++) {
		const char *lack = requirements[i].lack();

		if (lack)
			return (struct obstacle){requirements[i].name, lack};
	}
	return (struct obstacle){0};
}

int privileges_check(void)
{
	const char *lack = privileges_obstacle(TIER_LOADING).text;

	return lack ? diag_fail(EPERM, "%s", lack) : 0;
}

struct obstacle privileges_cure(int error, const char *action)
{
	return blame(error, action, true);
}

int privileges_explain(int error, const char *action)
{
	return diag_fail(-error, "%s", privileges_cure(error, action).text);
}
