#include "recording/upgrade.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

/* Format 1 had sentences where there are now fields. */
#define FILE_LOCK "the lock of "
#define PID_MARK " (pid "

/* "gcore (pid 977)" */
static void split_process(struct upgrade *upgrade, struct sleep_reason *sleep, const char *text)
{
	const char *mark = strrchr(text, '(');
	int length = (int)strlen(text);

	if (mark && mark > text && starts_with(mark - 1, PID_MARK)) {
		length = (int)(mark - 1 - text);
		sleep->pid = (int32_t)strtol(mark - 1 + strlen(PID_MARK), NULL, 10);
	}
	snprintf(upgrade->subject, sizeof(upgrade->subject), "%.*s", length, text);
	sleep->subject = upgrade->subject;
}

/* "SIGSTOP from gcore (pid 977)" */
static void split_signal(struct upgrade *upgrade, struct sleep_reason *sleep)
{
	for (int signal = SIGSTOP; signal <= SIGTTOU; signal++) {
		char lead[32];
		int length = snprintf(lead, sizeof(lead), "SIG%s from ", sigabbrev_np(signal));

		if (!starts_with(sleep->subject, lead))
			continue;
		sleep->signal = (uint8_t)signal;
		if (same_text(sleep->subject + length, "its terminal"))
			sleep->subject = NULL;
		else
			split_process(upgrade, sleep, sleep->subject + length);
		return;
	}
}

static void upgrade_sleep(struct upgrade *upgrade, struct sleep_reason *sleep)
{
	if (!sleep->subject)
		return;
	if (sleep->kind == SLEEP_SIGNAL) {
		split_signal(upgrade, sleep);
	} else if (sleep->kind == SLEEP_DEBUGGER) {
		split_process(upgrade, sleep, sleep->subject);
	} else if (sleep->kind == SLEEP_KERNEL_LOCK && starts_with(sleep->subject, FILE_LOCK)) {
		sleep->subject += strlen(FILE_LOCK);
		if (same_text(sleep->subject, "ZGC's heap file"))
			sleep->role = ROLE_HEAP_FILE;
	}
}

/* Only a handshake's end had a TID, and a reach of no length stood for one that is not known. */
static void upgrade_end(struct event_end *end)
{
	if (end->tid) {
		end->kind = KIND_HANDSHAKE;
		end->id = end->tid;
	} else if (!end->id && end->sync_ns && end->sync_ns == end->begin_ns) {
		end->synced_before_trace = true;
		end->sync_ns = 0;
	}
}

void upgrade_event(struct upgrade *upgrade, int format, struct event *event)
{
	if (format != 1)
		return;
	switch (event->type) {
	case EVENT_BEGIN:
		if (event->begin.kind == KIND_HANDSHAKE)
			event->begin.id = event->begin.tid;
		return;
	case EVENT_END:
		return upgrade_end(&event->end);
	case EVENT_STILL_OPEN:
		return upgrade_end(&event->still_open.stamps);
	case EVENT_SWITCH_OUT:
		return upgrade_sleep(upgrade, &event->switch_out.sleep);
	case EVENT_WAKE:
		return upgrade_sleep(upgrade, &event->wake.sleep);
	case EVENT_STATUS:
		return upgrade_sleep(upgrade, &event->status.sleep);
	default:
		return;
	}
}
