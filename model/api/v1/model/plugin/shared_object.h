#pragma once

#include "model/document/shared_object.h"
