#include "queries/sources/saved_copy.h"

#include "recording/capture_cache.h"
#include "runtimes/dotnet/wire/argument_eraser.h"

namespace longpole {

SavedCopy::SavedCopy(Warnings& warnings) : warnings_(warnings) {}

SavedCopy::~SavedCopy() = default;

void SavedCopy::keep_in_cache(std::string_view series, std::string_view extension) {
  is_cached_ = true;
  try {
    file_.emplace(new_cache_path(series, extension));
  } catch (const Error& error) {
    give_up(error.what());
  }
}

void SavedCopy::erase_arguments() {
  if (file_)
    eraser_ = std::make_unique<nettrace::ArgumentEraser>([this](Bytes bytes) { write_to_file(bytes); });
}

void SavedCopy::write(Bytes bytes) {
  eraser_ ? eraser_->feed(bytes) : write_to_file(bytes);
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
  if (eraser_) eraser_->finish();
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
