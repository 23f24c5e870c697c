/* Brings the events of older formats up to date, where a field's former name is not enough. */
#pragma once

#include "model/event.h"

/* Holds the texts that an upgraded event points to. */
struct upgrade {
	char subject[64];
};

void upgrade_event(struct upgrade *upgrade, int format, struct event *event);
