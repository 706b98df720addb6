#pragma once

#include "model/results/finding.h"
