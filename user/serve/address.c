#include "serve/address.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "base/diag.h"

static bool parse_host(char *host, uint16_t port, union address *address)
{
	size_t length = strlen(host);

	if (length > 2 && host[0] == '[' && host[length - 1] == ']') {
		host[length - 1] = '\0';
		address->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = port};
		return inet_pton(AF_INET6, host + 1, &address->v6.sin6_addr) == 1;
	}
	address->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = port};
	return !length || inet_pton(AF_INET, strcmp(host, "localhost") == 0 ? "127.0.0.1" : host,
				    &address->v4.sin_addr) == 1;
}

int address_parse(const char *text, union address *address)
{
	char *host = xstrdup(text), *colon = strrchr(host, ':'), *end;
	bool valid = colon && isdigit((unsigned char)colon[1]);

	if (valid) {
		unsigned long port = strtoul(colon + 1, &end, 10);

		*colon = '\0';
		valid = !*end && port <= UINT16_MAX && parse_host(host, htons(port), address);
	}
	free(host);
	if (!valid)
		return diag_fail(EINVAL,
				 "--listen takes a numeric address and a port, such as "
				 "127.0.0.1:9747, 0.0.0.0:9747 or [::1]:9747, not \"%s\"",
				 text);
	return 0;
}

bool address_drop_ipv6(union address *address)
{
	if (address->any.sa_family != AF_INET6 || !IN6_IS_ADDR_UNSPECIFIED(&address->v6.sin6_addr))
		return false;
	*address =
		(union address){.v4 = {.sin_family = AF_INET, .sin_port = address->v6.sin6_port}};
	return true;
}

void address_format(struct text *out, const union address *address)
{
	char host[INET6_ADDRSTRLEN];

	if (address->any.sa_family == AF_INET6)
		text_addf(out, "[%s]:%u",
			  inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof(host)),
			  ntohs(address->v6.sin6_port));
	else
		text_addf(out, "%s:%u",
			  inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof(host)),
			  ntohs(address->v4.sin_port));
}
