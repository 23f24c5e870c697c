/* The events of finding_events.h. */
#include "recording/fields.h"

static const struct field compiled_fields[] = {
	FIELD_AMOUNT(struct event_compiled, methods),
	FIELD_AMOUNT(struct event_compiled, ns),
};
FIELD_TABLE(compiled, struct event_compiled);

static const struct field invalidated_fields[] = {
	FIELD_INSTANT(struct event_invalidated, at_ns),
	FIELD_AMOUNT(struct event_invalidated, methods),
	FIELD_BOOL(struct event_invalidated, dependencies_known),
	FIELD_STRUCT(struct event_invalidated, before, compiled_table),
};
FIELD_TABLE(invalidated, struct event_invalidated);

static const struct field unloaded_fields[] = {
	FIELD_INSTANT(struct event_unloaded, at_ns),
	FIELD_AMOUNT(struct event_unloaded, loaders),
	FIELD_AMOUNT(struct event_unloaded, classes),
	FIELD_AMOUNT(struct event_unloaded, unlink_ns),
	FIELD_AMOUNT(struct event_unloaded, code_ns),
	FIELD_AMOUNT(struct event_unloaded, purge_ns),
};
FIELD_TABLE(unloaded, struct event_unloaded);

static const struct field loading_fields[] = {
	FIELD_BOOL(struct event_loading, launched),
	FIELD_BOOL(struct event_loading, has_own_archive),
	FIELD_AMOUNT(struct event_loading, loaded),
	FIELD_AMOUNT(struct event_loading, shared),
	FIELD_AMOUNT(struct event_loading, linked),
	FIELD_AMOUNT(struct event_loading, verified),
	FIELD_AMOUNT(struct event_loading, initialized),
	FIELD_AMOUNT(struct event_loading, total_ns),
	FIELD_AMOUNT(struct event_loading, link_ns),
	FIELD_AMOUNT(struct event_loading, verify_ns),
	FIELD_AMOUNT(struct event_loading, initialize_ns),
	FIELD_AMOUNT(struct event_loading, boot_ns),
	FIELD_AMOUNT(struct event_loading, archive_ns),
	FIELD_BOOL(struct event_loading, alters_modules),
};
FIELD_TABLE(loading, struct event_loading);

static const struct field method_fields[] = {
	FIELD_TEXT(struct tier3_method, name),
	FIELD_RANGE(struct tier3_method, samples, 0, INT32_MAX),
	FIELD_RANGE(struct tier3_method, contended, 0, INT32_MAX),
	FIELD_RANGE(struct tier3_method, cpus, 0, INT32_MAX),
	FIELD_BOOL(struct tier3_method, not_c2_compilable),
};
FIELD_TABLE(method, struct tier3_method);

static const struct field tiers_fields[] = {
	FIELD_RANGE(struct event_tiers, samples, 0, INT32_MAX),
	FIELD_BOOL(struct event_tiers, code_cache_full),
	FIELD_ARRAY(struct event_tiers, methods, method_count, method_table),
};
FIELD_TABLE(tiers, struct event_tiers);

const struct event_format finding_formats[] = {
	{EVENT_COMPILED, "compiled", &compiled_table},
	{EVENT_INVALIDATED, "invalidated", &invalidated_table},
	{EVENT_UNLOADED, "unloaded", &unloaded_table},
	{EVENT_LOADING, "loading", &loading_table},
	{EVENT_TIERS, "tiers", &tiers_table},
	{0},
};
