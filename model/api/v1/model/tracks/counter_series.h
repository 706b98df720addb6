#pragma once

#include "model/results/counter_series.h"
