#include "cli/log_source.h"

#include "logs/follow.h"

const struct log_source followed_logs = {
	.follow = log_follow,
	.poll = log_follower_poll,
	.finish = log_follower_finish,
	.close = log_follower_close,
	.owns = log_follower_owns,
};
