// Bounds what a timeline draws. Each run of brief steps becomes one, in the state of its longest.
#pragma once

#include "model/scene.h"

namespace longpole {

// Its stints, arrows and pauses.
void thin_scene(Scene& scene, Nanos duration);
// A path, with its places in the scene.
void thin_path(Path& path, Scene& scene, Nanos duration);

}  // namespace longpole
