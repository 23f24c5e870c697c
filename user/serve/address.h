/* The value of --listen. Numeric: a static binary cannot look names up. */
#pragma once

#include <netinet/in.h>

#include "base/text.h"

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* IPV4:PORT, [IPV6]:PORT, localhost:PORT, or :PORT for every IPv4 address. Port 0: any free one. */
int address_parse(const char *text, union address *address);
/* [::] stands for IPv4's addresses too. Leaves only those; false for any other address. */
bool address_drop_ipv6(union address *address);
void address_format(struct text *out, const union address *address);
