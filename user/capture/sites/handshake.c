/* Where the probes of bpf/kinds/handshake.h go. JDK 8 and 11 get none. */
#include <errno.h>

#include "base/diag.h"
#include "capture/part.h"
#include "jvm/hotspot/mangled.h"

#define MAX_EXITS 16

/* The ends go in first, and only if every exit is known: a handshake must never be left open. */
static int probe_handshakes(struct target *target)
{
	struct jvm *jvm = target->jvm;
	bool is_listed = jvm_probe_offset(jvm, HANDSHAKE_LISTED);
	const char *one = is_listed ? HANDSHAKE_LISTED : HANDSHAKE_ONE;
	const struct {
		const char *program, *function;
	} entries[] = {
		{"handshake_poll", HANDSHAKE_POLL},
		{"handshake_all", HANDSHAKE_ALL},
		{is_listed ? "handshake_listed" : "handshake_one", one},
	};
	uint64_t exits[2 * MAX_EXITS];

	for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
		if (!jvm_probe_offset(jvm, entries[i].function))
			return -ENOENT;

	size_t of_all = jvm_exit_offsets(jvm, HANDSHAKE_ALL, exits, MAX_EXITS);
	size_t of_one = jvm_exit_offsets(jvm, one, exits + of_all, MAX_EXITS);

	if (!of_all || !of_one)
		return -ENOENT;

	int error = target_probe(target, "handshake_end", exits, of_all + of_one);

	for (size_t i = 0; i < ARRAY_SIZE(entries) && !error; i++)
		error = target_probe_function(target, entries[i].program, entries[i].function);
	return error;
}

static int attach(struct target *target)
{
	int error = jvm_describe(target->jvm)->stops_by_lock ? 0 : probe_handshakes(target);

	if (error)
		diag_debug("pid %d: no probes on handshakes: %s", target->pid, strerror(-error));
	target->lacks_handshakes = error;
	return error == -ESRCH ? error : 0;
}

static void announced(struct target *target)
{
	if (target->lacks_handshakes)
		target_note(target, target->attached_ns,
			    "Handshakes are not traced in this build of the JVM.");
}

const struct part handshake_part = {.attach = attach, .announced = announced};
