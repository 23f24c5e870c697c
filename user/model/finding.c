#include "model/finding.h"

#include <stddef.h>
#include <string.h>

enum figure_type {
	FIGURE_NUMBER,
	FIGURE_TEXT,
	FIGURE_CHOICE, /* a byte that picks one of `choices`; a NULL there leaves the figure out */
	FIGURE_EPISODES, /* a number that is named after a storm's kind of episode */
};

struct figure_field {
	const char *name; /* NULL: not in the JSON */
	enum figure_type type;
	size_t offset;
	const char *const *choices;
};

#define NUMBER(name, member)                                                \
	{                                                                   \
		name, FIGURE_NUMBER, offsetof(struct finding, member), NULL \
	}
#define TEXT(name, member)                                                \
	{                                                                 \
		name, FIGURE_TEXT, offsetof(struct finding, member), NULL \
	}
#define CHOICE(name, member, choices)                                          \
	{                                                                      \
		name, FIGURE_CHOICE, offsetof(struct finding, member), choices \
	}

static const char *const scopes[] = {"dependents", "all"};
static const char *const growths[] = {NULL, "superlinear"};
static const char *const tier3_reasons[] = {
	[TIER3_UNKNOWN] = "unknown",
	[TIER3_FLAG] = "flag",
	[TIER3_CODE_CACHE_FULL] = "code-cache-full",
	[TIER3_NOT_COMPILABLE] = "not-c2-compilable",
};

static const struct figure_field deoptimization_fields[] = {
	CHOICE("scope", deoptimization.discarded_all, scopes),
	NUMBER("methods", deoptimization.methods),
	NUMBER("pauses", deoptimization.pauses),
	NUMBER("pause_ns", deoptimization.pause_ns),
	NUMBER("recompiled", deoptimization.recompiled),
	NUMBER("recompile_ns", deoptimization.recompile_ns),
	NUMBER("recompile_window_ns", deoptimization.recompile_window_ns),
};

static const struct figure_field unloading_fields[] = {
	TEXT("operation", unloading.operation),
	NUMBER("pauses", unloading.pauses),
	NUMBER("pause_ns", unloading.pause_ns),
	NUMBER("max_pause_ns", unloading.max_pause_ns),
	NUMBER("rounds", unloading.rounds),
	NUMBER("class_ns", unloading.class_ns),
	NUMBER("max_class_ns", unloading.max_class_ns),
	NUMBER("purge_ns", unloading.purge_ns),
	NUMBER("code_ns", unloading.code_ns),
	NUMBER("other_ns", unloading.other_ns),
	NUMBER("quiesce_ns", unloading.quiesce_ns),
	NUMBER("setup_ns", unloading.setup_ns),
	NUMBER("scan_ns", unloading.scan_ns),
	NUMBER("post_ns", unloading.post_ns),
	NUMBER("classes", unloading.classes),
	NUMBER("candidates", unloading.candidates),
	NUMBER("loaders", unloading.loaders),
	NUMBER("per_loader_ns", unloading.per_loader_ns),
	CHOICE("growth", unloading.cost_grows, growths),
};

static const struct figure_field loading_fields[] = {
	NUMBER("classes", loading.cost.loaded),
	NUMBER("shared_classes", loading.cost.shared),
	NUMBER("shared_percent", loading.shared_percent),
	NUMBER("linked", loading.cost.linked),
	NUMBER("verified", loading.cost.verified),
	NUMBER("initialized", loading.cost.initialized),
	NUMBER("total_ns", loading.cost.total_ns),
	NUMBER("load_ns", loading.load_ns),
	NUMBER("link_ns", loading.cost.link_ns),
	NUMBER("verify_ns", loading.cost.verify_ns),
	NUMBER("initialize_ns", loading.cost.initialize_ns),
	NUMBER("boot_ns", loading.cost.boot_ns),
	NUMBER("archive_ns", loading.cost.archive_ns),
	NUMBER("clinit_ns", loading.logged[LINKING_CLINIT].ns),
	NUMBER("clinit_count", loading.logged[LINKING_CLINIT].count),
	NUMBER("link_methods_ns", loading.logged[LINKING_METHODS].ns),
	NUMBER("link_methods_count", loading.logged[LINKING_METHODS].count),
	NUMBER("method_adapters_ns", loading.logged[LINKING_ADAPTERS].ns),
	NUMBER("method_adapters_count", loading.logged[LINKING_ADAPTERS].count),
	NUMBER("invokedynamic_ns", loading.logged[LINKING_INVOKEDYNAMIC].ns),
	NUMBER("invokedynamic_count", loading.logged[LINKING_INVOKEDYNAMIC].count),
	NUMBER("invokehandle_ns", loading.logged[LINKING_INVOKEHANDLE].ns),
	NUMBER("invokehandle_count", loading.logged[LINKING_INVOKEHANDLE].count),
	NUMBER("method_handle_ns", loading.logged[LINKING_METHOD_HANDLE].ns),
	NUMBER("method_handle_count", loading.logged[LINKING_METHOD_HANDLE].count),
	NUMBER("method_type_ns", loading.logged[LINKING_METHOD_TYPE].ns),
	NUMBER("method_type_count", loading.logged[LINKING_METHOD_TYPE].count),
};

static const struct figure_field tier3_fields[] = {
	TEXT("method", tier3.hottest[0].name),
	CHOICE("reason", tier3.reason, tier3_reasons),
	NUMBER("cpus", tier3.cpus),
	NUMBER("method_cpu_percent", tier3.hottest[0].cpu_percent),
	NUMBER("methods", tier3.methods),
	NUMBER("cpu_percent", tier3.cpu_percent),
	NUMBER("samples", tier3.samples),
	TEXT(NULL, tier3.hottest[1].name),
	TEXT(NULL, tier3.hottest[2].name),
	TEXT(NULL, tier3.hottest[3].name),
};

static const struct figure_field storm_fields[] = {
	TEXT("operation", storm.operation),
	{"", FIGURE_EPISODES, offsetof(struct finding, storm.count), NULL},
	NUMBER("total_ns", storm.total_ns),
	NUMBER("duration_ns", storm.duration_ns),
	NUMBER("per_second", storm.per_second),
	TEXT("thread", storm.thread),
	NUMBER("tid", storm.tid),
	NUMBER("requested", storm.requested),
};

static const struct figure_field log_difference_fields[] = {
	TEXT("log", log_difference.log),
	TEXT("operation", log_difference.traced.operation),
	NUMBER("total_ns", log_difference.traced.total_ns),
	NUMBER("reach_ns", log_difference.traced.reach_ns),
	TEXT("logged_operation", log_difference.logged.operation),
	NUMBER("logged_total_ns", log_difference.logged.total_ns),
	NUMBER("logged_reach_ns", log_difference.logged.reach_ns),
};

static const struct figure_field log_agreement_fields[] = {
	TEXT("log", log_agreement.log),
	NUMBER("safepoints", log_agreement.traced),
	NUMBER("joined", log_agreement.joined),
	NUMBER("differing", log_agreement.differing),
	NUMBER("not_logged", log_agreement.not_logged),
	NUMBER("not_traced", log_agreement.not_traced),
};

#define FIELDS(array)                            \
	{                                        \
		array, array + ARRAY_SIZE(array) \
	}

static const struct {
	const struct figure_field *first, *end;
} forms[FINDING_FORM_COUNT] = {
	[FINDING_DEOPTIMIZATION] = FIELDS(deoptimization_fields),
	[FINDING_UNLOADING] = FIELDS(unloading_fields),
	[FINDING_LOADING] = FIELDS(loading_fields),
	[FINDING_TIER3] = FIELDS(tier3_fields),
	[FINDING_STORM] = FIELDS(storm_fields),
	[FINDING_LOG_DIFFERENCE] = FIELDS(log_difference_fields),
	[FINDING_LOG_AGREEMENT] = FIELDS(log_agreement_fields),
};

#define each_field(field, form) \
	for (const struct figure_field *field = forms[form].first; field < forms[form].end; field++)
#define MEMBER(type, finding, field) (*(type *)((char *)(finding) + (field)->offset))

struct finding finding_blank(const struct jvm_info *jvm, const char *kind, enum finding_form form)
{
	struct finding finding;

	/* An initialiser would only clear the union's first member. */
	memset(&finding, 0, sizeof(finding));
	finding.jvm = jvm;
	finding.kind = kind;
	finding.begin_ns = NS_UNKNOWN;
	finding.form = form;
	each_field(field, form)
	{
		if (field->type == FIGURE_NUMBER)
			MEMBER(int64_t, &finding, field) = NS_UNKNOWN;
	}
	return finding;
}

struct finding *finding_copy(struct arena *arena, const struct finding *finding)
{
	struct finding *copy = arena_copy(arena, finding, 1, sizeof(*copy));

	each_field(field, copy->form)
	{
		if (field->type == FIGURE_TEXT)
			MEMBER(const char *, copy, field) =
				arena_strdup(arena, MEMBER(const char *, copy, field));
	}
	return copy;
}

static struct figure read_figure(const struct finding *finding, const struct figure_field *field)
{
	struct figure figure = {field->name, NS_UNKNOWN, NULL};

	if (field->type == FIGURE_TEXT)
		figure.text = MEMBER(const char *, finding, field);
	else if (field->type == FIGURE_CHOICE)
		figure.text = field->choices[MEMBER(uint8_t, finding, field)];
	else
		figure.value = MEMBER(int64_t, finding, field);
	if (field->type == FIGURE_EPISODES)
		figure.name = kinds[finding->storm.kind].plural;
	return figure;
}

bool finding_next_figure(const struct finding *finding, size_t *position, struct figure *figure)
{
	while (forms[finding->form].first + *position < forms[finding->form].end) {
		*figure = read_figure(finding, &forms[finding->form].first[(*position)++]);
		if (figure->name && (figure->text || figure->value >= 0))
			return true;
	}
	return false;
}
