#pragma once

#include "model/results/span_stack.h"
