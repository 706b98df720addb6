#pragma once

#include "model/document/document.h"

namespace tracefin {
using Portion = ChunkSelection;
}
