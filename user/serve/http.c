#include "serve/http.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "serve/thread.h"

/* One more evicts the oldest, so that idle connections cannot lock Prometheus out. */
#define MAX_CLIENTS 32
#define MAX_REQUEST_BYTES 8192
/* From connecting to the response's last byte, however busy the client keeps the line. */
#define CLIENT_TIME_NS (10 * NS_PER_S)
/* Tracing waits while the metrics are written out: that may take one part of its time in this. */
#define SCRAPE_TIME_SHARE 50
#define ACCEPT_RETRY_US 100000

/* libevent 2.1 does not say when it closes a connection. The cookie tells if `fd` still is one. */
struct client {
	int fd;
	uint64_t cookie;
	int64_t deadline_ns;
};

/* A response, shared by the clients that are still reading it. */
struct page {
	struct text body;
	size_t users;
	int64_t fresh_until_ns;
};

struct http_server {
	struct prometheus *metrics;
	struct event_base *base;
	struct evhttp *http;
	struct event *stop, *sweep, *admit;
	int stop_fd;
	pthread_t thread;
	bool running;
	VEC(struct bufferevent *) arrivals;
	VEC(struct client) clients; /* oldest first */
	struct page *page;
};

static void release_page(const void *data UNUSED, size_t length UNUSED, void *argument)
{
	struct page *page = argument;

	if (page && !--page->users) {
		text_free(&page->body);
		free(page);
	}
}

static struct page *fresh_page(struct http_server *server)
{
	int64_t before_ns = clock_ns(CLOCK_MONOTONIC), cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct page *page = server->page;

	if (page && before_ns < page->fresh_until_ns)
		return page;
	if (!page || page->users > 1) {
		release_page(NULL, 0, page);
		server->page = page = xcalloc(1, sizeof(*page));
		page->users = 1;
	}
	text_clear(&page->body);
	prometheus_scrape(server->metrics, &page->body);
	page->fresh_until_ns =
		before_ns + (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns) * SCRAPE_TIME_SHARE;
	return page;
}

static void reply(struct evhttp_request *request, int status, const char *type)
{
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
	struct evbuffer *body = evhttp_request_get_output_buffer(request);

	if (evhttp_request_get_command(request) == EVHTTP_REQ_HEAD)
		evbuffer_drain(body, evbuffer_get_length(body));
	evhttp_add_header(headers, "Content-Type", type);
	evhttp_add_header(headers, "Connection", "close");
	evhttp_send_reply(request, status, NULL, NULL);
}

static void on_metrics(struct evhttp_request *request, void *argument)
{
	struct page *page = fresh_page(argument);

	if (evbuffer_add_reference(evhttp_request_get_output_buffer(request), page->body.data,
				   page->body.length, release_page, page) != 0) {
		evhttp_send_error(request, HTTP_INTERNAL, NULL);
		return;
	}
	page->users++;
	reply(request, HTTP_OK, "text/plain; version=0.0.4; charset=utf-8");
}

static void on_ready(struct evhttp_request *request, void *argument)
{
	const struct http_server *server = argument;
	struct text why_not = {0};
	bool is_ready = prometheus_is_ready(server->metrics, &why_not);

	evbuffer_add_printf(evhttp_request_get_output_buffer(request), "%s\n",
			    is_ready ? "ready" : text_str(&why_not));
	reply(request, is_ready ? HTTP_OK : HTTP_SERVUNAVAIL, "text/plain; charset=utf-8");
	text_free(&why_not);
}

static void on_other_path(struct evhttp_request *request, void *argument UNUSED)
{
	const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));

	evbuffer_add_printf(evhttp_request_get_output_buffer(request),
			    "whystw: the metrics are at /metrics\n");
	reply(request, same_text(path, "/") ? HTTP_OK : HTTP_NOTFOUND, "text/plain");
}

static uint64_t socket_cookie(int fd)
{
	uint64_t cookie;
	socklen_t size = sizeof(cookie);

	return getsockopt(fd, SOL_SOCKET, SO_COOKIE, &cookie, &size) == 0 ? cookie : 0;
}

/* libevent frees a connection that has been shut down, as it would one that the client closed. */
static void sweep_clients(evutil_socket_t fd UNUSED, short what UNUSED, void *argument)
{
	struct http_server *server = argument;
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	size_t open = 0, kept = 0;

	vec_each(client, &server->clients)
		if (socket_cookie(client->fd) == client->cookie)
			server->clients.items[open++] = *client;
	for (size_t i = 0; i < open; i++) {
		const struct client *client = &server->clients.items[i];

		if (open - i > MAX_CLIENTS || now_ns > client->deadline_ns)
			shutdown(client->fd, SHUT_RDWR);
		else
			server->clients.items[kept++] = *client;
	}
	server->clients.count = kept;
	if (kept)
		evtimer_add(server->sweep, &(struct timeval){.tv_sec = 1});
}

static void admit_clients(evutil_socket_t unused, short what, void *argument)
{
	struct http_server *server = argument;

	vec_each(arrival, &server->arrivals) {
		int fd = bufferevent_getfd(*arrival);

		*vec_push(&server->clients) = (struct client){
			fd, socket_cookie(fd), clock_ns(CLOCK_MONOTONIC) + CLIENT_TIME_NS};
		bufferevent_decref(*arrival);
	}
	server->arrivals.count = 0;
	sweep_clients(unused, what, server);
}

/* The connection gets its descriptor only after this has returned. */
static struct bufferevent *on_connect(struct event_base *base, void *argument)
{
	struct http_server *server = argument;
	struct bufferevent *connection = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);

	if (!connection)
		return NULL;
	bufferevent_setwatermark(connection, EV_READ, 0, (size_t)2 * MAX_REQUEST_BYTES);
	bufferevent_incref(connection);
	*vec_push(&server->arrivals) = connection;
	event_active(server->admit, 0, 0);
	return connection;
}

/* Out of descriptors: the connection stays queued, and would wake us again at once. */
static void on_accept_error(struct evconnlistener *listener UNUSED, void *argument UNUSED)
{
	usleep(ACCEPT_RETRY_US);
}

static void on_stop(evutil_socket_t fd UNUSED, short what UNUSED, void *base)
{
	event_base_loopexit(base, NULL);
}

static void *run(void *base)
{
	event_base_dispatch(base);
	return NULL;
}

static int listen_on(struct http_server *server, union address address)
{
	struct evconnlistener *listener = evconnlistener_new_bind(
		server->base, NULL, NULL,
		LEV_OPT_REUSEABLE | LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, MAX_CLIENTS,
		&address.any, sizeof(address));
	int error = listener ? 0 : errno;
	socklen_t size = sizeof(address);
	struct text name = {0};

	if (error == EAFNOSUPPORT && address_drop_ipv6(&address))
		return listen_on(server, address);
	if (listener) {
		evconnlistener_set_error_cb(listener, on_accept_error);
		evhttp_bind_listener(server->http, listener);
		getsockname(evconnlistener_get_fd(listener), &address.any, &size);
	}
	address_format(&name, &address);
	if (error == EADDRINUSE)
		diag_error("cannot listen on %s: the port is taken. Is whystw running already? "
			   "--listen chooses another",
			   name.data);
	else if (error)
		diag_error("cannot listen on %s: %s", name.data, strerror(error));
	else
		diag_info("Serving http://%s/metrics", name.data);
	text_free(&name);
	return -error;
}

static int set_up(struct http_server *server)
{
	server->stop_fd = eventfd(0, EFD_CLOEXEC);
	server->base = event_base_new();
	if (server->stop_fd < 0 || !server->base)
		return diag_fail(EIO, "cannot start the HTTP server: %s", strerror(errno));
	server->http = evhttp_new(server->base);
	server->stop = event_new(server->base, server->stop_fd, EV_READ, on_stop, server->base);
	server->sweep = evtimer_new(server->base, sweep_clients, server);
	server->admit = event_new(server->base, -1, 0, admit_clients, server);
	if (!server->http || !server->stop || !server->sweep || !server->admit ||
	    event_add(server->stop, NULL) != 0 ||
	    evhttp_set_cb(server->http, "/ready", on_ready, server) != 0 ||
	    evhttp_set_cb(server->http, "/metrics", on_metrics, server) != 0)
		return diag_fail(ENOMEM, "cannot start the HTTP server: out of memory");
	evhttp_set_gencb(server->http, on_other_path, NULL);
	evhttp_set_bevcb(server->http, on_connect, server);
	evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
	evhttp_set_max_headers_size(server->http, MAX_REQUEST_BYTES);
	evhttp_set_max_body_size(server->http, 0);
	return 0;
}

struct http_server *http_server_start(const union address *address, struct prometheus *metrics)
{
	struct http_server *server = xcalloc(1, sizeof(*server));

	server->metrics = metrics;
	server->running = set_up(server) == 0 && listen_on(server, *address) == 0 &&
			  start_quiet_thread(&server->thread, run, server->base) == 0;
	if (server->running)
		return server;
	http_server_stop(server);
	return NULL;
}

void http_server_stop(struct http_server *server)
{
	struct event *events[] = {server->stop, server->sweep, server->admit};

	if (server->running) {
		eventfd_write(server->stop_fd, 1);
		pthread_join(server->thread, NULL);
	}
	if (server->http)
		evhttp_free(server->http);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (events[i])
			event_free(events[i]);
	if (server->base)
		event_base_free(server->base);
	if (server->stop_fd >= 0)
		close(server->stop_fd);
	release_page(NULL, 0, server->page);
	vec_free(&server->arrivals);
	vec_free(&server->clients);
	free(server);
}
