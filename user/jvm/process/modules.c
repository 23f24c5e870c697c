#include "jvm/process/modules.h"

#include <setjmp.h>

#include "base/clock.h"

#define MAX_MODULES 1024
#define MAX_OPENED 16 /* each holds a descriptor */
/* Listing the mappings holds the JVM's mmap_lock for reading. */
#define RELIST_NS NS_PER_S
#define MAX_DEMANGLED 65536

/* From libiberty, whose header also declares its own xcalloc() and the like. */
int cplus_demangle_v3_callback(const char *mangled, int options,
			       void (*add)(const char *, size_t, void *), void *context);

void modules_free(struct modules *modules)
{
	vec_each(module, &modules->all)
		library_close(module->library);
	vec_free(&modules->all);
	arena_free(&modules->paths);
	modules->opened = 0;
}

static bool add_module(const struct mapping *mapping, void *context)
{
	struct modules *modules = context;

	if (mapping->is_executable && (mapping->inode || !strcmp(mapping->path, "[vdso]"))) {
		struct module module = {.mapping = *mapping};

		module.mapping.path = arena_strdup(&modules->paths, mapping->path);
		module.mapping.name = basename(module.mapping.path);
		*vec_push(&modules->all) = module;
	}
	return modules->all.count == MAX_MODULES;
}

static struct module *module_at(struct modules *modules, uint64_t pc)
{
	vec_each(module, &modules->all)
		if (pc >= module->mapping.start && pc < module->mapping.end)
			return module;
	return NULL;
}

struct module *modules_find(struct modules *modules, int process, uint64_t pc)
{
	struct module *module = module_at(modules, pc);

	if (!module &&
	    (!modules->listed_ns || clock_ns(CLOCK_MONOTONIC) - modules->listed_ns > RELIST_NS)) {
		modules_free(modules);
		process_find_mapping(process, add_module, modules);
		modules->listed_ns = clock_ns(CLOCK_MONOTONIC);
		module = module_at(modules, pc);
	}
	if (module && !module->was_tried && module->mapping.inode && modules->opened < MAX_OPENED) {
		module->was_tried = true;
		modules->opened +=
			!library_open(process, &module->mapping, &module->library, &module->bias);
	}
	return module;
}

struct short_name {
	char text[SYMBOL_NAME_SIZE];
	size_t length, seen;
	int depth;
	jmp_buf give_up;
};

/* Leaves out template arguments, which run to thousands of characters in the collectors. */
static void add_demangled(const char *piece, size_t size, void *context)
{
	struct short_name *name = context;

	/* A crafted symbol can expand without end. This demangler holds no memory of its own. */
	name->seen += size;
	if (name->seen > MAX_DEMANGLED)
		longjmp(name->give_up, 1);
	for (size_t i = 0; i < size && name->length + 1 < sizeof(name->text); i++) {
		if (piece[i] == '<')
			name->depth++;
		else if (piece[i] == '>' && name->depth)
			name->depth--;
		else if (!name->depth)
			name->text[name->length++] = piece[i];
	}
}

static bool demangle(const char *symbol, struct short_name *name)
{
	if (setjmp(name->give_up))
		return false;
	return cplus_demangle_v3_callback(symbol, 0, add_demangled, name) && !name->depth;
}

const char *module_name_at(struct module *module, uint64_t pc, struct arena *arena)
{
	char symbol[SYMBOL_NAME_SIZE];
	struct short_name name = {0};

	if (!module->library || !library_name_at(module->library, pc - module->bias, symbol))
		return arena_strdup(arena, module->mapping.name);
	return arena_strdup(arena, demangle(symbol, &name) ? name.text : symbol);
}
