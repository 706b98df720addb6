#pragma once

#include "model/results/lane.h"
