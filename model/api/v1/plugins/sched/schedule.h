#pragma once

#include "plugins/shared/schedule.h"
