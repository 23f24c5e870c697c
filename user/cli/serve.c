#include <signal.h>

#include "base/diag.h"
#include "cli/session.h"
#include "serve/http.h"
#include "serve/serve_view.h"
#include "views/prometheus.h"

#define DEFAULT_ADDRESS "127.0.0.1:9747"

/* Files are read in a moment, and their totals are still to be scraped. */
static void wait_for_the_end(int64_t duration_ns)
{
	struct timespec limit = {duration_ns / NS_PER_S, duration_ns % NS_PER_S};
	sigset_t endings;

	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &endings, NULL);
	diag_info("Read to the end. Serving the totals%s.", duration_ns ? "" : " until Ctrl-C");
	sigtimedwait(&endings, NULL, duration_ns ? &limit : NULL);
}

int command_serve(const struct options *options)
{
	union address address;
	struct serve_view view;
	int status = EXIT_FAILED;

	if (address_parse(options->listen ? options->listen : DEFAULT_ADDRESS, &address) != 0)
		return EXIT_USAGE;

	struct sink *metrics = prometheus_view_new();
	struct http_server *server = http_server_start(&address, metrics);

	if (server) {
		serve_view_init(&view, metrics, options->json);
		status = session_run(options, &view.sink, &view.out);
		serve_view_free(&view);
		if (status == EXIT_DONE && options->files.count)
			wait_for_the_end(options->duration_ns);
		http_server_stop(server);
	}
	prometheus_view_free(metrics);
	return status;
}
