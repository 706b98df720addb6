#pragma once

#include "plugins/shared/interrupts.h"
