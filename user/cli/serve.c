#include <signal.h>
#include <sys/time.h>

#include "base/diag.h"
#include "cli/session.h"
#include "serve/http.h"
#include "serve/messages.h"
#include "serve/serve_view.h"
#include "views/prometheus/prometheus.h"

#define DEFAULT_ADDRESS "127.0.0.1:9747"
#define US_PER_S 1000000

/* Files are read in a moment, and their totals are still to be scraped. */
static void wait_for_the_end(int64_t duration_ns)
{
	int64_t us = howmany(duration_ns, NS_PER_US);
	struct itimerval limit = {.it_value = {us / US_PER_S, us % US_PER_S}};
	sigset_t endings;
	int ending;

	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	sigaddset(&endings, SIGALRM);
	pthread_sigmask(SIG_BLOCK, &endings, NULL);
	diag_info("Read to the end. Serving the totals%s.", duration_ns ? "" : " until Ctrl-C");
	/* Not sigtimedwait(), which Ctrl-Z and `bg` would end. */
	setitimer(ITIMER_REAL, &limit, NULL);
	sigwait(&endings, &ending);
}

int command_serve(const struct options *options)
{
	union address address;
	struct serve_view view;
	bool from_files = options->files.count;
	int status = EXIT_FAILED;

	if (address_parse(options->listen ?: DEFAULT_ADDRESS, &address) != 0)
		return EXIT_USAGE;
	if (!from_files && messages_divert())
		return EXIT_FAILED;

	struct prometheus *metrics = prometheus_new(from_files);
	struct http_server *server = http_server_start(&address, metrics);

	if (server) {
		serve_view_init(&view, metrics, options->json, options->min_ns, from_files);
		status = session_run(options, &view.sink, &view.out);
		serve_view_free(&view);
		if (status == EXIT_DONE && from_files)
			wait_for_the_end(options->duration_ns);
		http_server_stop(server);
	}
	prometheus_free(metrics);
	return status;
}
