/*
 * The kernel types and fields that the programs use, and no others. libbpf finds each field's real
 * place by name when it loads them. A type named X___something is X as some kernels have it.
 */
#pragma once

/* libbpf's headers look for this to choose the kernel's names for registers. */
#define __VMLINUX_H__

#include <stdbool.h>

typedef signed char __s8, s8;
typedef unsigned char __u8, u8;
typedef short __s16, s16;
typedef unsigned short __u16, u16, __be16;
typedef int __s32, s32;
typedef unsigned int __u32, u32, __be32, __wsum;
typedef long long __s64, s64;
typedef unsigned long long __u64, u64;

/* From the kernel's user-space interface, so never different. */
enum {
	BPF_MAP_TYPE_HASH = 1,
	BPF_MAP_TYPE_ARRAY = 2,
	BPF_MAP_TYPE_PERCPU_ARRAY = 6,
	BPF_MAP_TYPE_LRU_HASH = 9,
	BPF_MAP_TYPE_RINGBUF = 27,
};

enum {
	BPF_ANY = 0,
	BPF_NOEXIST = 1,
	BPF_F_MMAPABLE = 1 << 10,
	BPF_RB_NO_WAKEUP = 1,
	BPF_RB_FORCE_WAKEUP = 2,
	BPF_RB_AVAIL_DATA = 0,
	BPF_RB_RING_SIZE = 1,
};

#if defined(__TARGET_ARCH_x86)
#include "x86_64.h"
#elif defined(__TARGET_ARCH_arm64)
#include "aarch64.h"
#else
#error "only x86-64 and AArch64 are supported"
#endif

/* Bits of task_struct's state and flags. The kernel's BTF does not hold macros. */
#define TASK_INTERRUPTIBLE 0x1
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_STOPPED 0x4
#define TASK_TRACED 0x8
#define TASK_DEAD 0x80
#define TASK_WAKING 0x200
#define TASK_RTLOCK_WAIT 0x1000 /* PREEMPT_RT: asleep on a spinlock, with no other bit set */
#define TASK_FROZEN 0x8000	/* since 6.1, "freezer,sched: Rewrite core freezer logic" */
#define PF_FROZEN 0x10000	/* before that */

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

enum bpf_func_id {
	BPF_FUNC_task_pt_regs,
};

struct cpumask {
	unsigned long bits[1];
};

struct hlist_node {
	struct hlist_node *next;
};

struct hlist_head {
	struct hlist_node *first;
};

struct xa_node {
	unsigned char shift;
	void *slots[64];
};

struct xarray {
	void *xa_head;
};

struct idr {
	struct xarray idr_rt;
};

struct pid_namespace {
	struct idr idr;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct hlist_head tasks[4];
	struct upid numbers[1];
};

struct kernfs_node {
	struct kernfs_node *__parent;
	const char *name;
	u64 id;
};

/* Until 6.15, "kernfs: Use RCU to access kernfs_node::parent". */
struct kernfs_node___plain_parent {
	struct kernfs_node *parent;
};

struct cgroup {
	struct kernfs_node *kn;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
};

struct css_set {
	struct cgroup_subsys_state *subsys[1];
};

enum cgroup_subsys_id {
	memory_cgrp_id,
};

struct hrtimer {
	s64 _softexpires;
};

struct cfs_bandwidth {
	s64 period;
	u64 quota, throttled_time;
	struct hrtimer period_timer;
};

struct task_group {
	struct cgroup_subsys_state css;
	struct task_group *parent;
	struct cfs_bandwidth cfs_bandwidth;
};

struct rq {
	struct task_struct *curr;
	u64 clock, clock_task, clock_pelt;
	unsigned long lost_idle_time;
	int cpu;
};

struct cfs_rq {
	struct rq *rq;
	struct task_group *tg;
	int runtime_enabled;
	u64 throttled_clock, throttled_clock_self_time;
	u64 throttled_clock_pelt, throttled_clock_pelt_time;
	bool pelt_clock_throttled : 1;
	int throttle_count;
};

/* Until 5.19 and its backports, "sched/fair: Fix cfs_rq_clock_pelt() for throttled cfs_rq". */
struct cfs_rq___task_clock {
	u64 throttled_clock_task, throttled_clock_task_time;
};

struct sched_entity {
	u64 nr_migrations;
	struct sched_entity *parent;
	struct cfs_rq *cfs_rq;
};

struct sched_info {
	unsigned long long last_arrival, last_queued;
};

struct super_block {
	unsigned long s_magic;
};

struct inode {
	unsigned short i_mode;
	struct super_block *i_sb;
	unsigned long i_ino;
};

struct qstr {
	const unsigned char *name;
};

struct dentry {
	struct qstr d_name;
};

struct path {
	struct dentry *dentry;
};

struct file {
	struct path f_path;
	struct inode *f_inode;
	void *private_data;
};

struct sock_common {
	unsigned short skc_family;
	unsigned char skc_state;
};

struct sock {
	struct sock_common __sk_common;
	struct pid *sk_peer_pid;
};

struct socket {
	struct file *file;
	struct sock *sk;
};

struct sockaddr_un {
	char sun_path[108];
};

struct unix_address {
	struct sockaddr_un name[0];
};

struct unix_sock {
	struct unix_address *addr;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
	unsigned int next_fd;
};

struct vm_area_struct {
	unsigned long vm_start, vm_end;
	struct mm_struct *vm_mm;
	struct file *vm_file;
};

typedef struct {
	u64 pte;
} pte_t;

struct vm_fault {
	struct vm_area_struct *vma;
	unsigned long address;
	pte_t orig_pte;
};

#if defined(__TARGET_ARCH_x86)
struct thread_struct {
	unsigned long fsbase;
};
#define TLS_BASE_FIELD thread.fsbase
#else
struct thread_struct {
	struct {
		unsigned long tp_value;
	} uw;
};
#define TLS_BASE_FIELD thread.uw.tp_value
#endif

struct task_struct {
	unsigned int __state;
	void *stack;
	unsigned int flags;
	int static_prio;
	struct sched_entity se;
	int nr_cpus_allowed;
	const struct cpumask *cpus_ptr;
	struct sched_info sched_info;
	struct mm_struct *mm;
	unsigned int in_iowait : 1;
	unsigned int frozen : 1;
	unsigned int in_memstall : 1;
	int pid, tgid;
	struct task_struct *parent, *group_leader;
	struct pid *thread_pid;
	struct hlist_node pid_links[4];
	u64 utime, stime, start_time;
	unsigned long nvcsw, nivcsw, min_flt, maj_flt;
	char comm[16];
	struct files_struct *files;
	struct reclaim_state *reclaim_state;
	struct css_set *cgroups;
	struct thread_struct thread;
};

/* Until 5.14, "sched: Change task_struct::state". */
struct task_struct___long_state {
	long state;
};

#pragma clang attribute pop
