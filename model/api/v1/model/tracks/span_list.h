#pragma once

#include "model/results/span_list.h"
