#include "capture/neighbours.h"

#include <stdlib.h>
#include <unistd.h>

#include "jvm/process/command_line.h"
#include "jvm/process/container_names.h"
#include "jvm/process/process.h"

/* Most processes are seen for a moment only, and are not worth a look at /proc. */
#define NOTABLE_NS NS_PER_MS
/* PIDs are used again, so all is forgotten after this long, or with this many. */
#define MEMORY_NS (60 * NS_PER_S)
#define MAX_NEIGHBOURS 1024

struct neighbour {
	uint64_t comm_key;
	int64_t ns;
	struct process_names names;
	struct arena arena;
};

static void look_up(struct neighbour *neighbour, pid_t pid, const char *comm)
{
	struct jvm_info info = container_of_process(pid, &neighbour->arena);
	int process = strcmp(comm, "java") ? -1 : process_open(pid);

	if (process >= 0) {
		info.main = command_line_main(process, false, &neighbour->arena);
		close(process);
	}
	neighbour->names = jvm_info_names(&info);
}

static void free_neighbour(void *pointer)
{
	struct neighbour *neighbour = pointer;

	if (neighbour)
		arena_free(&neighbour->arena);
	free(neighbour);
}

struct process_names neighbours_names(struct neighbours *neighbours, pid_t pid, const char *comm,
				      int64_t now, int64_t ns)
{
	if (now - neighbours->started_ns > MEMORY_NS ||
	    neighbours->by_pid.count >= MAX_NEIGHBOURS) {
		neighbours_free(neighbours);
		neighbours->started_ns = now;
	}

	struct neighbour *neighbour = table_get(&neighbours->by_pid, pid);
	uint64_t comm_key = table_key(comm, 0);

	if (!neighbour || neighbour->comm_key != comm_key) {
		neighbour = xcalloc(1, sizeof(*neighbour));
		neighbour->comm_key = comm_key;
		free_neighbour(table_put(&neighbours->by_pid, pid, neighbour));
	}
	if (neighbour->ns < NOTABLE_NS && (neighbour->ns += ns) >= NOTABLE_NS)
		look_up(neighbour, pid, comm);
	return neighbour->names;
}

void neighbours_free(struct neighbours *neighbours)
{
	table_free(&neighbours->by_pid, free_neighbour);
}
