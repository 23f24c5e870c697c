/* Copies of events that outlast the call that brought them. */
#pragma once

#include "model/event.h"

/* An event that takes only the room that its type needs. */
struct packed_event;

struct packed_event *event_pack(struct arena *arena, const struct event *event);
/* What it points to lasts as long as the arena. */
void event_unpack(const struct packed_event *packed, struct event *event);
