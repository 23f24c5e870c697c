/*
 * Who is connected to the JVM's attach socket, such as jcmd. The socket itself is never touched:
 * the kernel keeps the peer's PID in it. The client waits for its answer, so it is still there when
 * the operation ends.
 */
#pragma once

#include "bpf/core/sleep.h"

#define ATTACH_SOCKET "/tmp/.java_pid"
#define SOCKET_ESTABLISHED 1
#define FAMILY_UNIX 1
/* It is among the descriptors that were opened last, which lie below the lowest free one. */
#define DESCRIPTORS_TRIED 64

static __always_inline bool is_attach_listener(const struct identity *who)
{
	for (u32 i = 0; i < sizeof(ATTACH_THREAD); i++)
		if (who->comm[i] != ATTACH_THREAD[i])
			return false;
	return true;
}

static __always_inline bool is_attach_socket(struct sock *sock)
{
	struct unix_address *address = BPF_CORE_READ((struct unix_sock *)sock, addr);
	char path[sizeof(ATTACH_SOCKET) - 1];

	if (BPF_CORE_READ(sock, __sk_common.skc_family) != FAMILY_UNIX ||
	    BPF_CORE_READ(sock, __sk_common.skc_state) != SOCKET_ESTABLISHED ||
	    bpf_probe_read_kernel(path, sizeof(path),
				  (void *)address + bpf_core_field_offset(address->name) +
					  sizeof(u16)))
		return false;
	for (u32 i = 0; i < sizeof(path); i++)
		if (path[i] != ATTACH_SOCKET[i])
			return false;
	return true;
}

/* Returns its PID as the kernel's struct, in a number so that the verifier checks this once. */
__noinline u64 attach_peer(u64 descriptor)
{
	struct file *file = find_file(current_task(), descriptor);
	struct socket *socket = BPF_CORE_READ(file, private_data);

	if (!socket || BPF_CORE_READ(socket, file) != file)
		return 0;

	struct sock *sock = BPF_CORE_READ(socket, sk);

	return is_attach_socket(sock) ? (u64)BPF_CORE_READ(sock, sk_peer_pid) : 0;
}

static __always_inline void find_attach_client(struct attach_client *client)
{
	struct task_struct *current = current_task();
	u64 lowest_free = BPF_CORE_READ(current, files, next_fd), peer = 0;

	if (!bpf_core_type_exists(struct unix_sock))
		return;
	/* A few above too, in case one below it has been closed since. */
	for (u64 i = 0; i < DESCRIPTORS_TRIED && !peer; i++)
		peer = attach_peer(lowest_free + DESCRIPTORS_TRIED / 2 - i);

	struct task_struct *task = peer ? task_of((struct pid *)peer) : NULL;

	if (!task)
		return;
	client->pid = visible_tid(task);
	bpf_core_read(client->comm, sizeof(client->comm), &task->comm);
}
