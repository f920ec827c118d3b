#include "recording/saved_copy.h"

#include "recording/capture_cache.h"

namespace longpole {

SavedCopy::SavedCopy(const CopyDestination& destination, Warnings& warnings) : warnings_(warnings) {
  if (!destination.path.empty()) file_.emplace(destination.path);
  is_cached_ = !file_ && !destination.cache_series.empty();
  if (!is_cached_) return;
  try {
    file_.emplace(new_cache_path(destination.cache_series, destination.extension));
  } catch (const Error& error) {
    give_up(error.what());
  }
}

void SavedCopy::filter_with(const MakeCopyFilter& make_filter) {
  if (file_) filter_ = make_filter([this](Bytes bytes) { write_to_file(bytes); });
}

void SavedCopy::write(Bytes bytes) {
  filter_ ? filter_->feed(bytes) : write_to_file(bytes);
}

void SavedCopy::write_to_file(Bytes bytes) {
  if (!file_) return;
  if (is_cached_ && file_->size() + bytes.size() > kMaxCacheBytes) {
    give_up("it is larger than the cache; use --save FILE");
    return;
  }
  try {
    file_->write(bytes);
  } catch (const Error& error) {
    give_up(error.what());
  }
}

std::string SavedCopy::commit(std::uint64_t size) {
  if (filter_) filter_->finish();
  if (!file_) return {};
  try {
    file_->shorten_to(size);
    file_->commit();
  } catch (const Error& error) {
    give_up(error.what());
    return {};
  }
  if (is_cached_) prune_cache(file_->path(), warnings_);
  return file_->is_regular() ? file_->path().string() : "";
}

void SavedCopy::give_up(std::string_view why) {
  warnings_.add(Warning::save_failed, why);
  file_.reset();
}

}  // namespace longpole
