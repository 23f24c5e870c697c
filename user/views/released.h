/* Names that were released with a kind of episode in them. No other view names a kind. */
#pragma once

#define RELEASED_PAUSE_TRACK "Safepoints"
#define RELEASED_WITHOUT_DETAIL "safepoints_without_detail"
#define RELEASED_WITHOUT_TIMESTAMP "safepoints_without_timestamp"
