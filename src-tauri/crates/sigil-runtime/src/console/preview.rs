//! What a draft of the config file would mean. Nothing here changes anything.

use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::wire::{ConfigDraft, ConfigPreview, PoolArithmetic, SlotForecast};
use sigil_base::config::{self, Config};

use super::Console;

impl Console {
    pub fn preview_config(&self, draft: ConfigDraft) -> ApiResult<ConfigPreview> {
        let text = match draft.set.filter(|changes| !changes.is_empty()) {
            None => draft.text,
            Some(changes) => config::edit(&draft.text, &changes).map_err(|problem| {
                ErrorCode::InvalidConfig
                    .says(format!("The draft was not changed: {problem}. Edit its text instead."))
            })?,
        };
        let parsed = config::parse(&text);
        let listen = parsed.as_ref().ok().map(|config| config.listen).filter(|listen| {
            self.listen_override.is_none()
                && *listen != self.settings.load().listen
                && Some(listen.0.port()) != self.port.number()
        });
        Ok(ConfigPreview {
            moves_to: listen.map(|it| format!("http://{}", it.0)),
            values: config::values_in(&text),
            slots: parsed.as_ref().ok().map(|config| self.forecast(config)),
            problem: parsed.err(),
            text,
        })
    }

    fn forecast(&self, config: &Config) -> SlotForecast {
        let share = self.cloud.share(config);
        let reserved = share.quota - share.slots - share.safety_margin;
        let system_reserved = share.system_reserved.min(reserved);
        SlotForecast {
            backend: config.backend,
            slots: self.backends.of(config.backend).backend().capacity(config).limit(),
            used: self.health().used_slots,
            worker_pool: PoolArithmetic {
                quota: share.quota,
                system_reserved,
                user_reserved: reserved - system_reserved,
                safety_margin: share.safety_margin,
                slots: share.slots,
            },
        }
    }
}
