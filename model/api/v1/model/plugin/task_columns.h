#pragma once

#include "model/results/task_columns.h"
