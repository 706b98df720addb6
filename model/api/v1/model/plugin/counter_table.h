#pragma once

#include "model/results/counter_table.h"
