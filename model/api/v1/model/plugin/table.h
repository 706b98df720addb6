#pragma once

#include "model/results/table.h"
