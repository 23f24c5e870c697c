/* Tells the analysis who each thread is, under its full Java name where that can be read. */
#pragma once

#include "capture/decode/decoder.h"

/* Emits an EVENT_THREAD if there is news. `java_thread` may be 0. Returns its last sight. */
int64_t thread_names_see(struct record_decoder *decoder, const struct record *head,
			 const struct identity *who, uint64_t java_thread);
/* For a thread that has had no record of its own. */
void thread_names_look_up(struct record_decoder *decoder, pid_t tid, int64_t time);
void thread_names_exited(struct record_decoder *decoder, pid_t tid, int64_t time);
/* Threads exit outside windows too, unseen: looks for those that have not shown up for long. */
void thread_names_expire(struct record_decoder *decoder, int64_t now);
