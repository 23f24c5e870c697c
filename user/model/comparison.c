#include "model/comparison.h"

const int compared_percentiles[COMPARED_PERCENTILES] = {50, 90, 99};
