use std::sync::Arc;

use futures_util::{Stream, StreamExt};
use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::wire::{Alert, Event, LoginItemView};

use super::Console;
use crate::desktop::alerts::{arrivals, worth_notifying};

const IN_A_DEMO: &str = "A demo is not kept, so it cannot start at login. Open the app itself.";

impl Console {
    pub fn login_item_view(&self) -> LoginItemView {
        match self.demo {
            true => {
                LoginItemView { enabled: false, available: false, problem: Some(IN_A_DEMO.into()) }
            }
            false => self.login_item.view(),
        }
    }

    pub fn enable_login_item(&self) -> ApiResult<LoginItemView> {
        if self.demo {
            return Err(ErrorCode::Unsupported.says(IN_A_DEMO));
        }
        self.login_item.enable()?;
        self.events.publish(Event::Status);
        Ok(self.login_item_view())
    }

    pub fn disable_login_item(&self) -> ApiResult<LoginItemView> {
        self.login_item.disable()?;
        self.events.publish(Event::Status);
        Ok(self.login_item_view())
    }

    /// The alerts, and what arrives in the inbox, to show on a desktop: each once, and none while `alerts.desktop` is off.
    pub fn notifications(self: &Arc<Self>) -> impl Stream<Item = Alert> + Send + use<> {
        let settings = self.settings.clone();
        let alerts = worth_notifying(&self.events, self.settings.clone(), self.clock.clone());
        futures_util::stream::select(alerts, arrivals(&self.events, self.clock.clone()))
            .filter(move |_| std::future::ready(settings.load().alerts.desktop))
    }
}
