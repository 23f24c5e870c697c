/* Serves /metrics and /ready from a thread of its own, so that no client can hold up tracing. */
#pragma once

#include "serve/address.h"
#include "views/prometheus/prometheus.h"

/* NULL, after saying why, if it cannot listen. */
struct http_server *http_server_start(const union address *address, struct prometheus *metrics);
void http_server_stop(struct http_server *server);
