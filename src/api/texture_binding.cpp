#include "api/texture_binding.h"

#include "api/transfers.h"
#include "base/by_address.h"
#include "library/registry.h"

namespace coxa::api {
namespace {

using References = ByAddress<Reference>;

// So that two threads make one record of a reference.
std::mutex& creation_mutex() {
  static constinit std::mutex mutex;
  return mutex;
}

}  // namespace

Result<Ref<Reference>> Reference::find(Call call, const textureReference* twin, hipError_t otherwise) {
  const std::scoped_lock lock(creation_mutex());
  Ref<Reference> reference = References::find(twin);
  if (reference && reference->module_ && !reference->is_dead()) return reference;
  const Result<Variable> variable = Registry::get().variable(twin, call.device());
  if (!variable.ok() || variable->size != sizeof *twin) {
    return fail(otherwise, "{} is not a texture reference of any code for this device", static_cast<const void*>(twin));
  }
  if (reference) return reference;
  reference = make_ref<Reference>();
  reference->twin_ = const_cast<textureReference*>(twin);
  References::insert(twin, reference);
  return reference;
}

Result<Ref<Reference>> Reference::of_module(const Module& module, const char* name) {
  const Variable variable = TRY(module.variable(name));
  if (variable.size != sizeof(textureReference))
    return fail(hipErrorNotFound, "{} is not a texture reference", in_quotes(name));
  drop_dead_references();
  const std::scoped_lock lock(creation_mutex());
  for (const Ref<Reference>& known : References::all()) {
    if (known->module_ == module.handle() && known->module_variable_ == variable.address) return known;
  }
  const auto reference = make_ref<Reference>();
  reference->own_ = {.readMode = hipReadModeNormalizedFloat,
                     .addressMode = {hipAddressModeClamp, hipAddressModeClamp, hipAddressModeClamp},
                     .channelDesc = {32, 0, 0, 0, hipChannelFormatKindFloat},
                     .numChannels = 1,
                     .format = HIP_AD_FORMAT_FLOAT};
  reference->module_ = module.handle();
  reference->module_device_ = &module.device();
  reference->module_variable_ = variable.address;
  References::insert(reference->twin_, reference);
  return reference;
}

Reference::Binding Reference::binding(Call call) {
  const std::scoped_lock lock(mutex_);
  const Binding& bound = bindings_[&device(call)];
  return bound.texture && bound.texture->is_live() ? bound : Binding{};
}

Status Reference::publish(Call call, const Binding& binding) {
  const std::scoped_lock lock(mutex_);
  void* variable = module_ ? module_variable_ : TRY(Registry::get().variable(twin_, call.device())).address;
  textureReference value = *twin_;
  value.textureObject = binding.texture ? static_cast<hipTextureObject_t>(binding.texture->handle()) : nullptr;
  // A kernel that is still queued, on any stream, was launched with the binding before.
  Binding& bound = bindings_[&device(call)];
  const bool was_bound = bound.texture && bound.texture->is_live();
  if (was_bound) TRY(wait_for_users(*bound.texture->descriptors));
  TRY(run_now(call, make_copy(variable, &value, sizeof value, hipMemcpyHostToDevice)));
  if (was_bound) bound.texture->destroy();
  twin_->textureObject = value.textureObject;
  bound = binding;
  return {};
}

Status Reference::bind(Call call, const hipResourceDesc& resource, hipResourceViewFormat format, size_t offset) {
  hipTextureDesc sampling = {.readMode = twin_->readMode, .sRGB = twin_->sRGB, .normalizedCoords = twin_->normalized};
  copy_sampling(sampling, *twin_);
  std::ranges::copy(border, sampling.borderColor);
  const Ref<Texture> texture = TRY(Texture::create(device(call), {resource, sampling, {.format = format}}));
  const Status published = publish(call, {texture, offset});
  if (!published.ok()) texture->destroy();
  return published;
}

Status Reference::unbind(Call call) { return binding(call).texture ? publish(call, {}) : Status(); }

Result<hipResourceDesc> Reference::resource(Call call) {
  if (const Ref<Texture> texture = binding(call).texture) return texture->description.resource;
  return invalid("the texture reference is not bound");
}

size_t Reference::offset(Call call) { return binding(call).offset; }

void Reference::refresh(Call call, bool with_format) {
  const Binding bound = binding(call);
  const Result<hipChannelFormatDesc> wanted = format();
  if (!bound.texture || (with_format && !wanted.ok())) return;
  Texture::Description now = bound.texture->description;
  if (with_format && now.resource.resType == hipResourceTypeLinear) now.resource.res.linear.desc = *wanted;
  std::ignore = bind(call, now.resource, now.view.format, bound.offset);
}

Result<hipChannelFormatDesc> Reference::format() const {
  if (twin_->numChannels == 0) return twin_->channelDesc;
  return to_channel_format(twin_->format, twin_->numChannels);
}

void Reference::drop() {
  References::erase(twin_);
  const std::scoped_lock lock(mutex_);
  for (const auto& [device, bound] : bindings_) {
    if (bound.texture) std::ignore = destroy_texture(*bound.texture);
  }
}

void drop_dead_references() {
  for (const Ref<Reference>& reference : References::all()) {
    if (reference->is_dead()) reference->drop();
  }
}

}  // namespace coxa::api
